"""Finds where something came from when it moved further than optical flow can follow."""

from collections.abc import Iterator

import cv2
import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.stage.interface import Floats, Indices, Mask
from crowdpulse.video.sampling import Picture

TORSO_CELLS = (4, 6)  # across and down
MIN_LOST_LEVELS = 10
"""The mean, over a torso, of the change that flow has left unexplained."""
MAX_BODIES = 3  # in a tick
BODY_REACH_CELLS = (5, 8)
# In pixels of the halved picture.
TEMPLATE_REACH = (4, 6)
SEARCH_REACH = (18, 12)
MIN_LEAP = 3  # flow follows less by itself


class Leaps:
    def __init__(self) -> None:
        self._older_cells: Picture | None = None

    def find(self, pair: Pair, rows: Indices, cols: Indices, lost: Mask) -> Iterator[tuple[Indices, Floats]]:
        """For each body among the cells that flow has lost: which of the cells are its, and its step in pixels."""
        older, self._older_cells = self._older_cells, pair.earlier.cells
        if older is None:
            return
        (among,) = lost.nonzero()
        rows, cols = rows[among], cols[among]
        # The ground that a body has just left differs from the last picture, but not from the one before.
        arrived = np.minimum(pair.change.cell_difference, cv2.absdiff(pair.cells, older))
        levels = np.zeros_like(arrived)
        levels[rows, cols] = arrived[rows, cols]
        side = len(pair.later.halved) // len(levels)
        for row, col in _bodies(levels):
            step = _step(pair.earlier.halved, pair.later.halved, col * side, row * side)
            near = (np.abs(cols - col) <= BODY_REACH_CELLS[0]) & (np.abs(rows - row) <= BODY_REACH_CELLS[1])
            if np.abs(step).max() >= MIN_LEAP and near.any():
                yield among[near], 2 * step


def _bodies(lost_levels: Picture) -> Iterator[tuple[int, int]]:
    """The row and column of each, strongest first."""
    density = cv2.blur(lost_levels, TORSO_CELLS, borderType=cv2.BORDER_CONSTANT)
    across, down = BODY_REACH_CELLS
    for _ in range(MAX_BODIES):
        _, peak, _, (col, row) = cv2.minMaxLoc(density)
        if peak < MIN_LOST_LEVELS:
            return
        density[max(row - down, 0) : row + down, max(col - across, 0) : col + across] = 0
        yield row, col


def _step(before: Picture, now: Picture, x: int, y: int) -> Floats:
    """(2,), by exhaustive search."""
    left, top = max(x - TEMPLATE_REACH[0], 0), max(y - TEMPLATE_REACH[1], 0)
    right, bottom = x + TEMPLATE_REACH[0], y + TEMPLATE_REACH[1]
    from_left, from_top = max(left - SEARCH_REACH[0], 0), max(top - SEARCH_REACH[1], 0)
    area = before[from_top : bottom + SEARCH_REACH[1], from_left : right + SEARCH_REACH[0]]
    found = cv2.minMaxLoc(cv2.matchTemplate(area, now[top:bottom, left:right], cv2.TM_SQDIFF))[2]
    return np.array([left - from_left - found[0], top - from_top - found[1]], np.float32)
