"""The camera's own motion behind a crowd that hides the backdrop, read from what all the particles share."""

from collections import deque
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats

MIN_MOVING_SHARE = 0.1  # of the cells: fewer are a few people, whose mean says nothing of the camera
# Speeds are in cells per second.
CROWD_SECONDS = 0.4
"""The crowd's common motion is followed this slowly. Shake comes back sooner."""
JOLT_SPEED = 2.0
JUMP_SPEED = 6.0  # gained in one tick
JOLTED_TICKS = 5
SWEEP_SPEED = 6.5
SUDDEN_SPEED = 8.0
"""A motor gains this within two ticks, and then holds it, to EVEN_SHARE."""
EVEN_SHARE = 0.2
FROM_REST_SHARE = 0.3  # of what it gains: an implosion has been gathering speed for longer
ZOOM = 2  # its place in a common motion
RECENT_TICKS = 6
REST_TICKS = 3  # longer than a pan takes to turn round
MAX_SPREAD_OF_USUAL = (1.6, 2.5)  # more in mid-sweep, when flow errs more
FLOW_ERROR_SHARE = 0.07  # of the jolt
MAX_SWEEP_SECONDS = 10.0
DOUBT_OF_SHAKE = 0.3
"""Shaken ground moves too, and so the common motion is never quite the camera's."""


class Jolts:
    """A camera adds the same motion to everybody, at once. A crowd that runs takes time, and spreads out in speed."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._last_steady: Particles | None = None
        self._usual: Floats | None = None
        """(4,), the common motion: right, down, and zoom and turn at a corner."""
        self._usual_spread = 0.0
        self._recent: deque[Floats] = deque(maxlen=RECENT_TICKS)
        self._last_jolt = np.zeros(4, np.float32)
        self._jolted_ticks = self._swing_ticks = self._sweep_ticks = 0
        self._sweep_seconds = self._shake_speed = 0.0
        self._fast = False
        self.startled = False
        """Whether all began to move at once, this very tick. The next two show whether that is the camera."""

    def note_steady(self, particles: Particles) -> None:
        """While the backdrop shows. If a sweep then hides it, this is how the crowd itself was moving."""
        self.forget()
        self._last_steady = particles

    @property
    def jolted(self) -> bool:
        return self._jolted_ticks > 0

    @property
    def sweeping(self) -> bool:
        return self._sweep_ticks > 0

    def steadied(self, particles: Particles, elapsed_seconds: float, in_place: bool) -> Particles:
        if not _crowded(particles):
            self.forget()
            return particles
        places = _places(particles)
        common, spread = _common_motion(places, particles.velocity)
        if self._usual is None:
            calm = self._last_steady if self._last_steady and _crowded(self._last_steady) else particles
            self._usual, self._usual_spread = _common_motion(_places(calm), calm.velocity)
            self._recent.extend([self._usual] * RECENT_TICKS)
        self._recent.append(common)
        jolt = common - self._usual
        size = float(np.linalg.norm(jolt))
        # Shake passes through the ground's own place at every swing.
        on_the_move = self._swing_ticks > 0 or not in_place
        most_spread = MAX_SPREAD_OF_USUAL[self.sweeping] * self._usual_spread + FLOW_ERROR_SHARE * size
        rigid = on_the_move and spread < most_spread
        from_calm, turned_back = self._jump(jolt) if on_the_move else (False, False)
        self.startled = from_calm and not (self._swing_ticks or self.sweeping)
        # No crowd turns back in a tick, so that is shake however its speeds are spread.
        self._watch_for_jolt(jolt, turned_back or (size >= JOLT_SPEED and rigid))
        self._watch_for_sweep(size >= SWEEP_SPEED and rigid, elapsed_seconds)
        rate = min(elapsed_seconds / CROWD_SECONDS, 1) * (not self.sweeping)
        followed_share = rate * (min(SWEEP_SPEED / (size + 1e-6), 1) if rigid else 1)
        self._usual = self._usual + np.float32(followed_share) * (common - self._usual)
        self._usual_spread += rate / 4 * (spread - self._usual_spread)
        self._shake_speed += rate * (size * (self._swing_ticks > 0) - self._shake_speed)
        if not self.jolted:
            return particles
        right, down, _, turn = (common - self._usual).tolist()  # shake does not zoom; an implosion does
        own = complex(right, down) + 1j * turn * places
        steady = replace(particles, velocity=particles.velocity - np.column_stack([own.real, own.imag]))
        return steady.slowed(DOUBT_OF_SHAKE * self._shake_speed)

    def _jump(self, jolt: Floats) -> tuple[bool, bool]:
        """Whether the common motion has just jumped from the usual; and whether against its last jump."""
        *_, older, last, now = self._recent
        jump = now - last
        if np.linalg.norm(jump) < JUMP_SPEED:
            return False, False
        from_calm = np.linalg.norm(jolt - jump) < JUMP_SPEED / 2
        return bool(from_calm), bool(jump @ (older - last) > JUMP_SPEED**2 / 2)

    def _watch_for_jolt(self, jolt: Floats, strong: bool) -> None:
        swung = strong and self.jolted and jolt @ self._last_jolt < 0
        self._swing_ticks = JOLTED_TICKS if swung else max(self._swing_ticks - 1, 0)
        self._jolted_ticks = JOLTED_TICKS if strong else max(self._jolted_ticks - 1, 0)
        if strong:
            self._last_jolt = jolt

    def _watch_for_sweep(self, fast: bool, elapsed_seconds: float) -> None:
        was_fast, self._fast = self._fast, fast
        self._sweep_seconds = self._sweep_seconds + elapsed_seconds if self.sweeping else 0.0
        if self._sweep_seconds > MAX_SWEEP_SECONDS:
            self._usual, self._sweep_ticks = self._recent[-1], 0
        elif fast and (self.sweeping or (was_fast and self._motor_started())):
            self._sweep_ticks = REST_TICKS
        else:
            self._sweep_ticks = max(self._sweep_ticks - 1, 0)

    def _motor_started(self) -> bool:
        earlier, _, calm, _, last, now = self._recent
        gained = np.linalg.norm(last - calm)
        from_rest = abs(calm[ZOOM] - earlier[ZOOM]) < FROM_REST_SHARE * gained
        return bool(from_rest and gained >= SUDDEN_SPEED and np.linalg.norm(now - last) < EVEN_SHARE * gained)


def _crowded(particles: Particles) -> bool:
    return len(particles) >= MIN_MOVING_SHARE * particles.grid_rows * particles.grid_cols


def _places(particles: Particles) -> NDArray[np.complex64]:
    """(n,), from the middle of the picture, in distances to a corner."""
    middle = complex(particles.grid_cols, particles.grid_rows) / 2
    return np.asarray((particles.cols + 1j * particles.rows - middle) / abs(middle), np.complex64)


def _common_motion(places: NDArray[np.complex64], velocity: Floats) -> tuple[Floats, float]:
    """The least-squares shift, zoom and turn, (4,); and the median speed that they leave."""
    moves = np.ascontiguousarray(velocity).view(np.complex64)[:, 0]
    centred = places - places.mean()
    twist = np.vdot(centred, moves) / np.vdot(centred, centred)
    shift = moves.mean() - twist * places.mean()
    spread = float(np.median(np.abs(moves - shift - twist * places)))
    return np.array([shift.real, shift.imag, twist.real, twist.imag], np.float32), spread
