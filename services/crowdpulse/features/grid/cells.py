"""The paper's two algorithms: where the grid's lines go, and the direction histogram of each cell."""

from functools import cache
from statistics import NormalDist

import numpy as np

from crowdpulse.features.grid.points import BIN, BINS, HEIGHT, WEIGHT, X, Y
from crowdpulse.stage.interface import Floats

CELL_MIDDLE = np.float32(0.5)
"""A point's place is its cell's index, so the picture begins this far before 0."""


@cache
def _quantiles(cells: int) -> Floats:
    return np.array([NormalDist().inv_cdf(line / cells) for line in range(1, cells)], np.float32)


def dynamic_lines(cloud: Floats, cells: int) -> Floats:
    """(2, cells − 1), in x and y: the lines that cut a Gaussian fitted to the motion into equally likely parts."""
    share = cloud[WEIGHT] / cloud[WEIGHT].sum()
    mean = (cloud[:HEIGHT] @ share)[:, None]
    deviation = np.sqrt(np.square(cloud[:HEIGHT] - mean) @ share)[:, None]
    return np.asarray(mean + deviation * _quantiles(cells))


def static_lines(shape: tuple[int, int], cells: int) -> Floats:
    """(2, cells − 1): the lines that divide a picture of so many rows and columns evenly."""
    return (
        np.outer(np.array(shape[::-1], np.float32), np.arange(1, cells, dtype=np.float32) / cells)
        - CELL_MIDDLE
    )


def histograms(cloud: Floats, lines: Floats) -> Floats:
    """(cells², 9), in reading order: each cell's share of the motion in 8 directions, and still."""
    cells = lines.shape[1] + 1
    cell = lines[Y].searchsorted(cloud[Y]) * cells + lines[X].searchsorted(cloud[X])
    sums = np.bincount(cell * BINS + cloud[BIN].astype(np.intp), cloud[WEIGHT], cells * cells * BINS)
    return np.asarray(sums / sums.sum(), np.float32).reshape(-1, BINS)


def with_counts(shares: Floats) -> Floats:
    """(10 cells²,): the paper's feature vector, each cell's frequency and then its directions."""
    return np.column_stack([shares.sum(axis=1), shares]).ravel()
