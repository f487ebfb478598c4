"""Tells a pan or a zoom from shake, by how far the picture's corners have gone of late."""

import math

import numpy as np

from crowdpulse.motion.backdrop import corner_shifts
from crowdpulse.motion.steadying import Shift
from crowdpulse.stage.interface import Floats

MEMORY_SECONDS = 1.0
AT_REST_PIXELS = 1.0
AT_REST_SECONDS = 0.15  # longer than a pan takes to turn round
MAX_DRIFT_PIXELS = (12.0, 8.0)
"""Shake goes back and forth, and stays below the first. Two even steps are a motor's, and need only the second."""
EVEN_SHARE = 0.15
MAX_ZOOM_SHARE = 0.008  # in one step: shake does not zoom
SHAKE_TURNS = 1.4  # of late: a pan turns round once at most


class SweepWatch:
    def __init__(self, picture_shape: tuple[int, ...]) -> None:
        self.sweeping = False
        self._shape = picture_shape
        self._drift: Floats | float = 0.0
        self._rest_seconds = 0.0
        self._last_step = np.zeros((4, 2), np.float32)
        self._turns = 0.0

    @property
    def shaking(self) -> bool:
        """Whether the picture has gone back and forth of late."""
        return self._turns >= SHAKE_TURNS

    def update(self, shift: Shift, elapsed_seconds: float) -> None:
        self._rest_seconds = 0.0 if shift.lost else self._rest_seconds + elapsed_seconds
        memory = math.exp(-elapsed_seconds / MEMORY_SECONDS)
        self._drift, self._turns = self._drift * memory, self._turns * memory
        if shift.transform is not None:
            self._move(shift.transform)
        at_rest = self._rest_seconds >= AT_REST_SECONDS
        if (at_rest and shift.transform is None) or (self.sweeping and (at_rest or self.shaking)):
            self._drift, self.sweeping = 0.0, False

    def _move(self, transform: Floats) -> None:
        step = corner_shifts(transform, self._shape)
        self._drift += step
        if np.abs(step).max() < AT_REST_PIXELS:
            return
        self._turns += float(np.vdot(step, self._last_step) < 0)
        even = np.abs(step - self._last_step).max() < EVEN_SHARE * np.abs(step).max()
        self._rest_seconds, self._last_step = 0.0, step
        zooming = abs(math.hypot(transform[0, 0], transform[1, 0]) - 1) > MAX_ZOOM_SHARE
        if zooming or (not self.sweeping and np.abs(self._drift).max() > MAX_DRIFT_PIXELS[int(even)]):
            self.sweeping, self._turns = True, 0.0
