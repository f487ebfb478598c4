"""Turns the change between two pictures into particles: flow that a body explains, and that lasts."""

import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.motion.flow import DenseLucasKanade, Flow, RefinedDis
from crowdpulse.motion.persistence import Persistence
from crowdpulse.motion.records import Particles
from crowdpulse.motion.solidity import solid
from crowdpulse.stage.interface import Floats
from crowdpulse.stage.presets import Preset

MIN_SPEED_PIXELS_PER_SECOND = 3.0
SHAKEN_DOUBT_PIXELS = 0.3  # steadying errs by this much, which is a whole step of someone far away
CUT_CHANGED_SHARE = 0.6
CUT_EXPLAINED_SHARE = 0.3


class Follower:
    def __init__(self, preset: Preset, grid_shape: tuple[int, int]) -> None:
        self._cell_pixels = preset.particle_pixels
        self._flow: Flow = (DenseLucasKanade if preset.dense_lucas_kanade else RefinedDis)(self._cell_pixels)
        self._persistence = Persistence()
        self._primed = False
        self.nothing = Particles.none(*grid_shape), np.empty(0, np.float32)

    def follow(self, pair: Pair) -> tuple[Particles, Floats] | None:
        """The particles, and how far each has come, in cells. None until motion can have lasted two ticks."""
        if not pair.change.count:
            followed = self.nothing if self._primed else None
            self.rest()
            return followed
        if (particles := self._bodies(pair)) is None:
            self.interrupt()
            return None
        lasting = self._persistence.lasting(particles, pair.span_seconds, wary=pair.cluttered)
        primed, self._primed = self._primed, True
        return lasting if primed else None

    def rest(self) -> None:
        """Nothing moves."""
        self._persistence.forget()
        self._primed = True

    def interrupt(self) -> None:
        """What moves is not known."""
        self._persistence.forget()
        self._primed = False

    def _bodies(self, pair: Pair) -> Particles | None:
        """None at a cut: most of the picture changed, and flow explains little of it."""
        cells, span_seconds = pair.change.cells, pair.span_seconds
        rows, cols = np.divmod(np.flatnonzero(cells), cells.shape[1])
        step, explained = self._flow.measure(pair, rows, cols)
        if len(rows) > CUT_CHANGED_SHARE * cells.size and explained.mean() < CUT_EXPLAINED_SHARE:
            return None
        length = np.hypot(step[:, 0], step[:, 1])
        if pair.shaken:
            sure = np.maximum(length - np.float32(SHAKEN_DOUBT_PIXELS), 0)
            step, length = step * (sure / np.maximum(length, np.float32(1e-6)))[:, None], sure
        kept = np.flatnonzero(explained & (length > MIN_SPEED_PIXELS_PER_SECOND * span_seconds))
        if len(kept):
            kept = kept[solid(pair, rows[kept], cols[kept], step.take(kept, 0), self._cell_pixels)]
        velocity = step.take(kept, 0) / np.float32(self._cell_pixels * span_seconds)
        return Particles(cells.shape[0], cells.shape[1], rows[kept], cols[kept], velocity)
