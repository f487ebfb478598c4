"""How tall people are at each row of the picture, learned from the blobs that they make as they move."""

import cv2
import numpy as np

from crowdpulse.motion.change import Change
from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats

ROW_BANDS = 16
HEIGHTS = np.geomspace(0.04, 1.0, 32).astype(np.float32)
"""The bins of blob height, in picture heights."""

GUESSED_HEIGHT = 0.18
USUAL_GROWTH = 0.8
"""Before the blobs say otherwise, people at the bottom are taller than those at the top by this share of the mean."""

GROWTH_PRIOR = 0.04  # as much as blobs spread evenly over two thirds of the picture's height
HEIGHT_TOLERANCE = 0.25  # a blob this far off the line, as a log ratio, is probably a limb or a group
MIN_BLOB_PIXELS = 20
MIN_BLOB_FILL = 0.45
UPRIGHT_ASPECT = (1.5, 4.5)
SQUARE = np.ones((3, 3), np.uint8)


def blob_counts(particles: Particles, change: Change) -> Floats:
    """(ROW_BANDS, len(HEIGHTS)): the blobs that are shaped like one whole person, by row and height."""
    strong = change.halved_difference > 2 * change.gate_levels  # shadows and halos are fainter
    near = cv2.dilate(particles.mask(), SQUARE[:, :1])
    near = cv2.resize(near, strong.shape[::-1], interpolation=cv2.INTER_NEAREST)
    blobs = cv2.morphologyEx(near * strong, cv2.MORPH_CLOSE, SQUARE)
    _, top, width, height, area = cv2.connectedComponentsWithStats(blobs)[2][1:].T
    whole = (top > 0) & (top + height < len(blobs))
    upright = (height >= UPRIGHT_ASPECT[0] * width) & (height <= UPRIGHT_ASPECT[1] * width)
    person = whole & upright & (area >= np.maximum(MIN_BLOB_PIXELS, MIN_BLOB_FILL * width * height))
    bands = ((top + height / 2)[person] * ROW_BANDS / len(blobs)).astype(np.intp)
    bins = np.searchsorted(np.sqrt(HEIGHTS[1:] * HEIGHTS[:-1]), height[person] / len(blobs))
    counts = np.zeros((ROW_BANDS, len(HEIGHTS)), np.float32)
    np.add.at(counts, (bands, bins), 1)
    return counts


def height_by_row(counts: Floats, grid_rows: int) -> Floats:
    """(grid_rows,), in cells. On flat ground, perspective makes height a straight line in the row."""
    if not counts.any():
        counts = counts.copy()
        counts[ROW_BANDS // 2, HEIGHTS.searchsorted(GUESSED_HEIGHT)] = 1
    bands, bins = np.nonzero(counts)
    heights = HEIGHTS[bins]
    weights = counts[bands, bins] * heights  # one person can break into several short blobs
    down = (bands + 0.5) / ROW_BANDS
    trust = weights / weights.sum()
    for _ in range(5):
        centre, mean = trust @ down, trust @ heights
        covariance, variance = trust @ ((down - centre) * (heights - mean)), trust @ (down - centre) ** 2
        growth = max((covariance + GROWTH_PRIOR * USUAL_GROWTH * mean) / (variance + GROWTH_PRIOR), 0)
        fitted = np.maximum(mean + growth * (down - centre), mean / 2)
        trust = weights / (1 + (np.log(heights / fitted) / HEIGHT_TOLERANCE) ** 2)
        trust /= trust.sum()
    line = mean + growth * ((np.arange(grid_rows) + 0.5) / grid_rows - centre)
    return np.asarray(np.maximum(line, mean / 2) * grid_rows, np.float32)
