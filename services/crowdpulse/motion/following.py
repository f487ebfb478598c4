"""Turns the change between two pictures into particles: flow that a body explains, and that lasts."""

import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.motion.common_motion import CommonMotion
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
        self._jolts: Jolts | None = None
        self._last_steady: Particles | None = None
        """If a sweep hides the backdrop, this is how the crowd itself was moving."""
        self._primed = False
        self._flurry_ticks = 0
        self.nothing = Particles.none(*grid_shape), np.empty(0, np.float32)

    @property
    def sweeping(self) -> bool:
        """Whether the camera pans or zooms behind the crowd."""
        return bool(self._jolts and self._jolts.sweeping)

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
        jolts = self._jolts = None if steadied else self._watched(bodies, pair.span_seconds, in_place)
        self._last_steady = bodies if steadied else None
        if jolts and jolts.startled:
            self.interrupt()
            return None
        self._flurry_ticks = FLURRY_TICKS if flakes >= MIN_FLAKES else max(self._flurry_ticks - 1, 0)
        wary = pair.cluttered or self._flurry_ticks > 0 or bool(jolts and jolts.jolted)
        lasting = self._persistence.lasting(
            jolts.steadied(bodies) if jolts else bodies, pair.span_seconds, wary
        )
        primed, self._primed = self._primed, True
        return lasting if primed else None

    def rest(self) -> None:
        """Nothing moves."""
        self._jolts = self._last_steady = None
        self._persistence.forget()
        self._primed = True

    def interrupt(self) -> None:
        """What moves is not known."""
        self._persistence.forget()
        self._primed = False

    def _watched(self, bodies: Particles, span_seconds: float, in_place: bool) -> Jolts | None:
        """None if too few move to say anything of the camera."""
        if (common := CommonMotion.of(bodies)) is None:
            return None
        jolts = self._jolts or Jolts((self._last_steady and CommonMotion.of(self._last_steady)) or common)
        jolts.update(common, span_seconds, in_place)
        return jolts

    def _moving(self, pair: Pair) -> Particles | None:
        """Where flow explains the change. None at a cut: most of the picture changed, and it explains little."""
        cells, span_seconds = pair.change.cells, pair.span_seconds
        rows, cols = np.divmod(np.flatnonzero(cells), cells.shape[1])
        step, explained = self._flow.measure(pair, rows, cols)
        if len(rows) > CUT_CHANGED_SHARE * cells.size and explained.mean() < CUT_EXPLAINED_SHARE:
            return None
        to_speed = 1 / (self._cell_pixels * span_seconds)
        doubt = VAGUE_DOUBT_PIXELS * pair.vague * to_speed
        changed = Particles(cells.shape[0], cells.shape[1], rows, cols, step * np.float32(to_speed))
        moving = changed.select(
            explained & (changed.speed > doubt + MIN_SPEED_PIXELS_PER_SECOND / self._cell_pixels)
        )
        return moving.slowed(doubt) if doubt else moving

    def _bodies(self, pair: Pair, moving: Particles) -> tuple[Particles, int]:
        """Those that are solid; and by how many the fast ones that are not outnumber those that are."""
        if len(moving) == 0:
            return moving, 0
        to_pixels = np.float32(self._cell_pixels * pair.span_seconds)
        is_solid = solid(pair, moving.rows, moving.cols, moving.velocity * to_pixels, self._cell_pixels)
        fast = is_solid[moving.speed * to_pixels >= FLAKE_STEP_PIXELS]
        return moving.select(is_solid), len(fast) - 2 * int(np.count_nonzero(fast))
