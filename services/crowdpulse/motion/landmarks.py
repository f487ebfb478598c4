"""Recognises a camera's view by the lie of its edges, which light and infrared leave alone."""

import cv2
import numpy as np

from crowdpulse.stage.interface import Arrays, Floats, Mask
from crowdpulse.video.sampling import Picture

POOL_CELLS = 2  # too coarse to show anyone
MAX_SHIFT = 3
"""In pooled cells. The scene map is smooth enough to absorb a bump of this size."""
FAINT_EDGE = 0.08  # of the brightness around it
MIN_STILL_SHARE = 0.3
MIN_USUAL_MATCH = 0.35  # below this the view has no fixed edges to be known by
MIN_SHARE_OF_USUAL = 0.35


def edge_map(cells: Picture) -> Floats:
    """(rows, cols, 2): each edge's angle, doubled so that it is the same whichever side is the brighter."""
    level = cv2.log(cells.astype(np.float32) + 8)
    across, down = (cv2.Sobel(level, cv2.CV_32F, *axis, scale=1 / 4) for axis in ((1, 0), (0, 1)))
    strength = across**2 + down**2 + FAINT_EDGE**2
    edges = np.dstack([(across**2 - down**2) / strength, 2 * across * down / strength])
    pooled = _pool(edges.astype(np.float32))
    return np.asarray(pooled - cv2.blur(pooled, (7, 7)), np.float32)


def _pool(grid: Floats) -> Floats:
    size = (grid.shape[1] // POOL_CELLS, grid.shape[0] // POOL_CELLS)
    return np.asarray(cv2.resize(grid, size, interpolation=cv2.INTER_AREA), np.float32)


def _still(changed: Mask) -> Mask:
    """(rows, cols, 1), the pooled cells that are clear of any change."""
    near_change = cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(_pool(near_change.astype(np.float32))[..., None] == 0)


class Landmarks:
    def __init__(self) -> None:
        self._edges = np.zeros((0, 0, 2), np.float32)
        self._looks = 0
        self._match_sum = 0.0

    def learn(self, cells: Picture, changed: Mask) -> None:
        """Whatever moves is left out, or a busy view would seem to have no fixed edges."""
        still = _still(changed)
        edges = edge_map(cells) * still
        if self._looks and still.mean() >= MIN_STILL_SHARE:  # a view that is mostly hidden cannot be known
            self._match_sum += _correlation(self._edges * still, edges)
        self._edges = self._edges + edges if self._looks else edges
        self._looks += 1

    def recognises(self, cells: Picture, changed: Mask) -> bool | None:
        """None if the view has no landmarks, or the crowd hides them."""
        usual_match = self._match_sum / max(self._looks - 1, 1)
        still = _still(changed)
        if usual_match < MIN_USUAL_MATCH or still.mean() < MIN_STILL_SHARE:
            return None
        inner = np.s_[MAX_SHIFT:-MAX_SHIFT, MAX_SHIFT:-MAX_SHIFT]
        seen, shown = (edge_map(cells) * still)[inner], still[inner].astype(np.float32)
        products = cv2.matchTemplate(self._edges, seen, cv2.TM_CCORR)
        energy = cv2.matchTemplate((self._edges**2).sum(axis=2), shown, cv2.TM_CCORR) * (seen**2).sum()
        return bool((products / np.sqrt(np.maximum(energy, 1e-9))).max() >= MIN_SHARE_OF_USUAL * usual_match)

    def snapshot(self) -> Arrays:
        return {"edges": self._edges.copy(), "looks": np.array([self._looks, self._match_sum])}

    def restore(self, arrays: Arrays) -> None:
        self._edges = arrays["edges"].copy()
        self._looks, self._match_sum = int(arrays["looks"][0]), float(arrays["looks"][1])


def _correlation(first: Floats, second: Floats) -> float:
    return float(np.vdot(first, second)) / max(float(np.linalg.norm(first) * np.linalg.norm(second)), 1e-9)
