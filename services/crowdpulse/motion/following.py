"""Turns the change between two pictures into particles: flow that a body explains, and that lasts."""

import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.motion.flow import DenseLucasKanade, Flow, RefinedDis
from crowdpulse.motion.jolts import Jolts
from crowdpulse.motion.persistence import Persistence
from crowdpulse.motion.records import Particles
from crowdpulse.motion.solidity import solid
from crowdpulse.stage.interface import Floats
from crowdpulse.stage.presets import Preset

MIN_SPEED_PIXELS_PER_SECOND = 3.0
VAGUE_DOUBT_PIXELS = 0.3  # steadying or blur errs by this much, which is a whole step of someone far away
FLAKE_STEP_PIXELS = 3.0
MIN_FLAKES = 12  # cells: so many fast specks mean snow or an insect
FLURRY_TICKS = 10
CUT_CHANGED_SHARE = 0.6
CUT_EXPLAINED_SHARE = 0.3


class Follower:
    def __init__(self, preset: Preset, grid_shape: tuple[int, int]) -> None:
        self._cell_pixels = preset.particle_pixels
        self._flow: Flow = (DenseLucasKanade if preset.dense_lucas_kanade else RefinedDis)(self._cell_pixels)
        self._persistence = Persistence()
        self.jolts = Jolts()
        self._primed = False
        self._flurry_ticks = 0
        self.nothing = Particles.none(*grid_shape), np.empty(0, np.float32)

    def follow(self, pair: Pair, steadied: bool, in_place: bool) -> tuple[Particles, Floats] | None:
        """The particles, and how far each has come, in cells. None until motion can have lasted two ticks.

        If the pair could not be `steadied`, the camera's motion is taken out of the particles.
        There is none while some ground is seen to stay `in_place`.
        """
        if not pair.change.count:
            followed = self.nothing if self._primed else None
            self.rest()
            return followed
        if (moving := self._moving(pair)) is None:
            self.interrupt()
            return None
        bodies, flakes = self._bodies(pair, moving)
        if steadied:
            self.jolts.note_steady(bodies)
        else:
            bodies = self.jolts.steadied(bodies, pair.span_seconds, in_place)
        if self.jolts.startled:
            self.interrupt()
            return None
        self._flurry_ticks = FLURRY_TICKS if flakes >= MIN_FLAKES else max(self._flurry_ticks - 1, 0)
        lasting = self._persistence.lasting(
            bodies, pair.span_seconds, pair.cluttered or self._flurry_ticks > 0 or self.jolts.jolted
        )
        primed, self._primed = self._primed, True
        return lasting if primed else None

    def rest(self) -> None:
        """Nothing moves."""
        self.jolts.forget()
        self._persistence.forget()
        self._primed = True

    def interrupt(self) -> None:
        """What moves is not known."""
        self._persistence.forget()
        self._primed = False

    def _moving(self, pair: Pair) -> Particles | None:
        """Where flow explains the change. None at a cut: most of the picture changed, and it explains little."""
        cells, span_seconds = pair.change.cells, pair.span_seconds
        rows, cols = np.divmod(np.flatnonzero(cells), cells.shape[1])
        step, explained = self._flow.measure(pair, rows, cols)
        if len(rows) > CUT_CHANGED_SHARE * cells.size and explained.mean() < CUT_EXPLAINED_SHARE:
            return None
        length = np.hypot(step[:, 0], step[:, 1])
        doubt = np.float32(VAGUE_DOUBT_PIXELS * pair.vague)
        kept = np.flatnonzero(explained & (length > doubt + MIN_SPEED_PIXELS_PER_SECOND * span_seconds))
        scale = (1 - doubt / length[kept, None]) / np.float32(self._cell_pixels * span_seconds)
        velocity = np.asarray(step.take(kept, 0) * scale, np.float32)
        return Particles(cells.shape[0], cells.shape[1], rows[kept], cols[kept], velocity)

    def _bodies(self, pair: Pair, moving: Particles) -> tuple[Particles, int]:
        """Those that are solid; and by how many the fast ones that are not outnumber those that are."""
        if len(moving) == 0:
            return moving, 0
        to_pixels = np.float32(self._cell_pixels * pair.span_seconds)
        is_solid = solid(pair, moving.rows, moving.cols, moving.velocity * to_pixels, self._cell_pixels)
        fast = is_solid[moving.speed * to_pixels >= FLAKE_STEP_PIXELS]
        return moving.select(is_solid), len(fast) - 2 * int(np.count_nonzero(fast))
