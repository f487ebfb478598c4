"""Notices rain or snow, and wipes it from the picture."""

from dataclasses import replace

import cv2
import numpy as np

from crowdpulse.motion.change import Change
from crowdpulse.video.sampling import Picture

WIDER_THAN_A_FLAKE = np.ones((5, 5), np.uint8)
WIPED_SHARE = (0.03, 0.045)
"""Of all cells, changed only by thin bright things: rain ends below the first, and begins above the second."""
MAX_LEFT_OF_DROP = np.float32(0.38)  # of a cell's change, after wiping
PARTS = (4, 4)
MAX_UNEVENNESS = 1.5  # rain falls on the whole picture, and leaves flutter in a corner
LOOK_EVERY_TICKS = 20


def wiped(picture: Picture) -> Picture:
    return np.asarray(cv2.morphologyEx(picture, cv2.MORPH_OPEN, WIDER_THAN_A_FLAKE), np.uint8)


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

    def dried(self, change: Change, wiped_change: Change) -> Change | None:
        """What changed other than rain; None if wiping took so little away that it does not rain."""
        gone = change.cells & (wiped_change.cell_difference <= MAX_LEFT_OF_DROP * change.cell_difference)
        by_part = cv2.resize(gone.astype(np.float32), PARTS, interpolation=cv2.INTER_AREA)
        share = min(by_part.mean(), MAX_UNEVENNESS * np.median(by_part))
        self.raining = bool(share > WIPED_SHARE[not self.raining])
        self._dry_count, self._dry_ticks = change.count, 0
        if not self.raining:
            return None
        cells = wiped_change.cells & ~gone  # a large flake leaves a faint blob
        return replace(wiped_change, cells=cells, count=int(np.count_nonzero(cells)))
