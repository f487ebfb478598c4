"""The camera's own motion behind a crowd that hides the backdrop, read from what all the particles share."""

from collections import deque
from dataclasses import replace

import numpy as np

from crowdpulse.motion.common_motion import ZOOM, CommonMotion, without_shake
from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats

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
RECENT_TICKS = 6
REST_TICKS = 3  # longer than a pan takes to turn round
MAX_SPREAD_OF_USUAL = (1.6, 2.5)  # more in mid-sweep, when flow errs more
FLOW_ERROR_SHARE = 0.07  # of the jolt
MAX_SWEEP_SECONDS = 10.0
STIRRED_GROUND_GROWTH = 1.4  # of the count of particles, which a crowd that starts to run raises more slowly
DOUBT_OF_GROUND = 1.5
"""Shaken ground moves too, but not with the crowd. So the common motion errs by its share of the crowd's flow."""
DOUBT_OF_SHAKE = 0.3  # at most, as runners also add to the count of particles
SHAKEN_COUNT_RATE = 0.05  # of the usual rate, as the count then includes the ground


class Jolts:
    """A camera adds the same motion to everybody, at once. A crowd that runs takes time, and spreads out in speed.

    One lasts while the backdrop is hidden and the crowd moves.
    """

    def __init__(self, calm: CommonMotion) -> None:
        """`calm` is how the crowd itself was last seen to move."""
        self._usual = calm
        self._recent = deque([calm.velocity] * RECENT_TICKS, maxlen=RECENT_TICKS)
        self._last_jolt = np.zeros(4, np.float32)
        self._jolted_ticks = self._swing_ticks = self._sweep_ticks = 0
        self._sweep_seconds = self._shake_speed = self._ground_share = 0.0
        self._fast = False
        self.startled = False
        """Whether all began to move at once, this very tick. The next two show whether that is the camera."""

    @property
    def jolted(self) -> bool:
        return self._jolted_ticks > 0

    @property
    def sweeping(self) -> bool:
        return self._sweep_ticks > 0

    def update(self, common: CommonMotion, elapsed_seconds: float, in_place: bool) -> None:
        """The camera has not moved while some ground is seen to stay `in_place`."""
        self._recent.append(common.velocity)
        jolt = common.velocity - self._usual.velocity
        size = float(np.linalg.norm(jolt))
        # Shake passes through the ground's own place at every swing.
        on_the_move = self._swing_ticks > 0 or not in_place
        most_spread = MAX_SPREAD_OF_USUAL[self.sweeping] * self._usual.spread + FLOW_ERROR_SHARE * size
        rigid = on_the_move and common.spread < most_spread
        from_calm, turned_back = self._jump(jolt) if on_the_move else (False, False)
        self.startled = from_calm and not (self._swing_ticks or self.sweeping)
        # No crowd turns back in a tick, or moves the ground, so those are shake however the speeds are spread.
        ground_moves = on_the_move and common.count > STIRRED_GROUND_GROWTH * self._usual.count
        self._watch_for_jolt(jolt, turned_back or (size >= JOLT_SPEED and (rigid or ground_moves)))
        self._watch_for_sweep(size >= SWEEP_SPEED and rigid, elapsed_seconds)
        rate = min(elapsed_seconds / CROWD_SECONDS, 1) * (not self.sweeping)
        self._follow(common, rate, min(SWEEP_SPEED / (size + 1e-6), 1) if rigid else 1)
        self._shake_speed += rate * (size * (self._swing_ticks > 0) - self._shake_speed)

    def steadied(self, particles: Particles) -> Particles:
        """Those of the latest update, without the camera's motion."""
        if not self.jolted:
            return particles
        steady = without_shake(particles, self._recent[-1] - self._usual.velocity)
        error = self._ground_share * float(np.linalg.norm(self._usual.velocity))
        return steady.slowed(min(DOUBT_OF_SHAKE * self._shake_speed, DOUBT_OF_GROUND * error))

    def _follow(self, common: CommonMotion, rate: float, crowds_share: float) -> None:
        """`crowds_share` of the change in velocity may be the crowd's own."""
        usual, count_rate = self._usual, rate * (SHAKEN_COUNT_RATE if self._swing_ticks else 1)
        self._ground_share = max(1 - usual.count / common.count, 0)
        self._usual = CommonMotion(
            usual.velocity + np.float32(rate * crowds_share) * (common.velocity - usual.velocity),
            usual.spread + rate / 4 * (common.spread - usual.spread),
            usual.count + count_rate * (common.count - usual.count),
        )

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
            self._usual, self._sweep_ticks = replace(self._usual, velocity=self._recent[-1]), 0
        elif fast and (self.sweeping or (was_fast and self._motor_started())):
            self._sweep_ticks = REST_TICKS
        else:
            self._sweep_ticks = max(self._sweep_ticks - 1, 0)

    def _motor_started(self) -> bool:
        earlier, _, calm, _, last, now = self._recent
        gained = np.linalg.norm(last - calm)
        from_rest = abs(calm[ZOOM] - earlier[ZOOM]) < FROM_REST_SHARE * gained
        return bool(from_rest and gained >= SUDDEN_SPEED and np.linalg.norm(now - last) < EVEN_SHARE * gained)
