"""Learns the places that never stop moving: trees, flags, an escalator."""

import cv2
import numpy as np

from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Arrays, Floats, Mask

RESTLESS_SHARE = (0.75, 0.92)
"""Of the time. Between people there are gaps, even in a busy lane."""
CROWDED_SHARE = (0.3, 0.45)
"""Of the picture. When so much of it never rests, that is the crowd itself."""
RESTING_PRIOR_SECONDS = 0.2
OVER_OWN_SPEED = 1.4  # gusts
SPREAD = np.ones((5, 5), np.uint8)


class Scenery:
    def __init__(self, grid_shape: tuple[int, int]) -> None:
        # For each cell, the seconds watched, the seconds changed, the seconds in motion, and speed² over those.
        self._sums = np.zeros((4, *grid_shape))

    def learn(self, changed: Mask, particles: Particles, elapsed_seconds: float) -> None:
        self._sums[0] += elapsed_seconds
        if not changed.any():
            return
        self._sums[1] += elapsed_seconds * changed
        self._sums[2, particles.rows, particles.cols] += elapsed_seconds
        self._sums[3, particles.rows, particles.cols] += elapsed_seconds * particles.speed**2

    def fit(self) -> tuple[Floats, Floats]:
        """For each cell, how surely it is scenery, from 0 to 1; and the speed that is normal for that, in cells/s."""
        watched, changed, moving, squares = (cv2.blur(sums.astype(np.float32), (3, 3)) for sums in self._sums)
        restless = np.interp(changed / (watched + RESTING_PRIOR_SECONDS), RESTLESS_SHARE, (0, 1))
        restless *= np.interp(restless.mean(), CROWDED_SHARE, (1, 0))
        speed = OVER_OWN_SPEED * restless * np.sqrt(squares / np.maximum(moving, 1e-6))
        surely, speed = (cv2.dilate(grid.astype(np.float32), SPREAD) for grid in (restless, speed))
        return np.asarray(surely, np.float32), np.asarray(speed, np.float32)

    def snapshot(self) -> Arrays:
        return {"sums": self._sums.copy()}

    def restore(self, arrays: Arrays) -> None:
        self._sums = arrays["sums"].copy()
