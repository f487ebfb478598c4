"""One row of numbers for a crowd or a group: all that the scorer is told of it."""

import math
from typing import NamedTuple

import numpy as np

from crowdpulse.features.grid.cells import dynamic_lines, histograms, static_lines, with_counts
from crowdpulse.features.grid.order import Order, order
from crowdpulse.features.grid.points import BINS, HEIGHT, WEIGHT
from crowdpulse.features.grid.settings import GridSettings
from crowdpulse.stage.interface import Floats

BOX, OUTFLOW, DESCRIPTOR = slice(0, 4), 4, slice(5, None)
"""The columns of a row. Its box is in fractions of the picture. Outflow is the net count of people who move away
from its middle, times their speed in multiples of the usual, times the share of its grid that they fill."""


class Crowds(NamedTuple):
    rows: Floats
    """The whole crowd, then each group, largest first. There are none if too little moves."""
    lines: Floats
    """(2, cells − 1), the whole crowd's grid in x and y, in cells."""


class Bulk(NamedTuple):
    """How much moves, and how briskly."""

    log_people: float
    log_pace: float
    log_density: float
    """Of particles, between the grid's outer lines. It tells a slow jam from people who stand and sway.

    The other two rest on people's learned height, which a packed crowd hides.
    """


def descriptor_width(grid: GridSettings) -> int:
    return len(Order._fields + Bulk._fields) if grid.invariant else (1 + BINS) * grid.cells**2


def describe(cloud: Floats, shape: tuple[int, int], grid: GridSettings) -> tuple[Floats, Floats]:
    """A crowd's row, and its grid's lines in cells. `shape` is the picture's rows and columns of cells."""
    lines = dynamic_lines(cloud, grid.cells) if grid.dynamic else static_lines(shape, grid.cells)
    shares = histograms(cloud, lines)
    measures = order(shares)
    particles, people, flow = cloud[WEIGHT:].sum(axis=1).tolist()
    area = math.prod(axis[-1] - axis[0] + 1 for axis in lines.tolist())
    bulk = Bulk(math.log(people), math.log(flow / people), math.log(particles / area))
    descriptor = [*measures, *bulk] if grid.invariant else with_counts(shares)
    outflow = measures.outward * measures.evenness**2 * flow
    return np.array([*_box(cloud, *shape), outflow, *descriptor], np.float32), lines


def _box(cloud: Floats, rows: int, cols: int) -> list[float]:
    (left, top), (right, bottom) = cloud[:HEIGHT].min(axis=1).tolist(), cloud[:HEIGHT].max(axis=1).tolist()
    return [left / cols, top / rows, (right + 1 - left) / cols, (bottom + 1 - top) / rows]
