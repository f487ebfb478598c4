"""Boxes around the strange part of a picture."""

import cv2
import numpy as np

from crowdpulse.stage.interface import Floats, Indices

MAX_REGIONS = 8
MARGIN_CELLS = 1
SHARE_OF_STRANGEST = 0.75
EXPLAIN_FROM = 0.5
"""Findings carry regions and a reason from this share of the alarm level: fusion can raise a score that far."""
SUPPORT_EXPLAIN_FROM = 0.8
"""The same for a method that only supports: it is quoted only if it carries an event nearly alone."""


def regions_around(
    grid_shape: tuple[int, int], rows: Indices, cols: Indices, strangeness: Floats, score: float
) -> Floats:
    """(n, 5) as in Finding: a box for each group of strange cells. The strangest group gets the given score."""
    if len(rows) == 0 or strangeness.max() <= 0:
        return np.empty((0, 5), np.float32)
    scores = strangeness * (score / strangeness.max())
    strange = scores >= min(1.0, SHARE_OF_STRANGEST * score)
    rows, cols, scores = rows[strange], cols[strange], scores[strange]
    mask = np.zeros(grid_shape, np.uint8)
    mask[rows, cols] = 1
    joined = cv2.dilate(mask, np.ones((2 * MARGIN_CELLS + 1, 2 * MARGIN_CELLS + 1), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, labels[rows, cols], scores)
    strangest = 1 + np.argsort(-peaks[1:], kind="stable")[:MAX_REGIONS]
    boxes = stats[strangest, :4] / np.tile(grid_shape[::-1], 2)
    return np.column_stack([boxes, peaks[strangest]]).astype(np.float32)
