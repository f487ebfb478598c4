"""Learns the places that never stop moving: trees, flags, an escalator."""

import cv2
import numpy as np

from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Arrays, Floats, Mask

RESTLESS_SHARE = (0.75, 0.92)
"""Of the time. Between people there are gaps, even in a busy lane."""
CROWDED_SHARE = (0.3, 0.45)
"""Of the picture. When so much of it never rests, that is the crowd itself."""
LONGEST_REST_SECONDS = 10.0
RESTING_PRIOR_SECONDS = 0.2
OVER_OWN_SPEED = 1.4  # gusts
SPREAD = np.ones((5, 5), np.uint8)


class Scenery:
    """A rest counts only up to LONGEST_REST_SECONDS, so a calm night or a stopped escalator erases nothing."""

    def __init__(self, grid_shape: tuple[int, int]) -> None:
        self._seconds = 0.0
        self._changed_at_seconds = np.zeros(grid_shape)
        # For each cell, the seconds watched, the seconds changed, the seconds in motion, and speed² over those.
        self._sums = np.zeros((4, *grid_shape))

    def learn(self, changed: Mask, particles: Particles, elapsed_seconds: float) -> None:
        self._seconds += elapsed_seconds
        if len(cells := np.flatnonzero(changed)) == 0:
            return
        sums, changed_at = self._sums.reshape(4, -1), self._changed_at_seconds.ravel()
        sums[0][cells] += np.minimum(self._seconds - changed_at[cells], LONGEST_REST_SECONDS)
        sums[1][cells] += elapsed_seconds
        changed_at[cells] = self._seconds
        moving = particles.rows * particles.grid_cols + particles.cols
        sums[2][moving] += elapsed_seconds
        sums[3][moving] += elapsed_seconds * particles.speed**2

    def fit(self) -> tuple[Floats, Floats]:
        """For each cell, how surely it is scenery, from 0 to 1; and the speed that is normal for that, in cells/s."""
        watched = self._sums[0] + np.minimum(self._seconds - self._changed_at_seconds, LONGEST_REST_SECONDS)
        watched, changed, moving, squares = (
            cv2.blur(sums.astype(np.float32), (3, 3)) for sums in (watched, *self._sums[1:])
        )
        restless = np.interp(changed / (watched + RESTING_PRIOR_SECONDS), RESTLESS_SHARE, (0, 1))
        restless *= np.interp(restless.mean(), CROWDED_SHARE, (1, 0))
        speed = OVER_OWN_SPEED * restless * np.sqrt(squares / np.maximum(moving, 1e-6))
        surely, speed = (cv2.dilate(grid.astype(np.float32), SPREAD) for grid in (restless, speed))
        return np.asarray(surely, np.float32), np.asarray(speed, np.float32)

    def snapshot(self) -> Arrays:
        return {"sums": self._sums.copy(), "rested_seconds": self._seconds - self._changed_at_seconds}

    def restore(self, arrays: Arrays) -> None:
        self._sums = arrays["sums"].copy()
        self._seconds, self._changed_at_seconds = 0.0, -arrays["rested_seconds"]
