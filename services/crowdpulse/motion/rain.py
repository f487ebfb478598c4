"""Notices rain, and wipes its streaks from the picture."""

import cv2
import numpy as np

from crowdpulse.motion.change import Change
from crowdpulse.video.sampling import Picture

WIDER_THAN_A_STREAK = np.ones((1, 5), np.uint8)
WIPED_SHARE = (0.03, 0.045)
"""Of all cells, changed only by thin bright things: rain ends below the first, and begins above the second."""
LOOK_EVERY_TICKS = 20


def wiped(picture: Picture) -> Picture:
    return np.asarray(cv2.morphologyEx(picture, cv2.MORPH_OPEN, WIDER_THAN_A_STREAK), np.uint8)


class RainWatch:
    def __init__(self) -> None:
        self.raining = False
        self._dry_count = 0
        self._dry_ticks = 0

    def suspects(self, change: Change) -> bool:
        """Whether wiping is worth a try: it rains, much more changes than when it last did not, or that is long ago."""
        self._dry_ticks += 1
        self._dry_count = min(self._dry_count, change.count) * (self._dry_ticks < LOOK_EVERY_TICKS)
        return self.raining or change.count - self._dry_count > WIPED_SHARE[1] * change.cells.size

    def judge(self, change: Change, wiped_change: Change) -> bool:
        """Whether it rains, by how much of the change wiping took away."""
        gone = np.count_nonzero(change.cells & (wiped_change.cell_difference <= change.cell_difference // 3))
        self.raining = bool(gone > WIPED_SHARE[not self.raining] * change.cells.size)
        self._dry_count, self._dry_ticks = change.count, 0
        return self.raining
