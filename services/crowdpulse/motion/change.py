"""Where a picture changed, once light and noise are allowed for."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.motion.look import Look
from crowdpulse.stage.interface import Floats, Mask
from crowdpulse.video.sampling import Picture

GATE_OVER_NOISE = 2.2
GATE_SHARE_OF_CONTRAST = 0.08  # a dim picture shows people as smaller differences
GATE_FLOOR_LEVELS = (1.5, 4.0)
MAX_GATE_LEVELS = 14.0  # when a crowd fills the picture, even its quietest cells are not noise
CLIPPED_LEVELS = (17, 250)  # video black is 16
MIN_LIVE_SHARE = 0.25
MIN_TOGETHER = 3  # changed cells among nine: fewer are noise, and would keep an empty scene busy


@dataclass(frozen=True, slots=True)
class Change:
    """How two pictures differ."""

    difference: Picture
    halved_difference: Picture
    cell_difference: Picture
    """(rows, cols), the mean difference in each cell."""
    gate_levels: int
    """The largest mean difference of a cell that noise can explain."""
    cells: Mask
    """(rows, cols), the cells above the gate, other than specks."""
    count: int
    """Of those cells."""


@dataclass(frozen=True, slots=True)
class Pair:
    """Two grey pictures that differ only by what moved in the scene."""

    earlier: Look
    """The last new picture, in the present light and as the camera now points."""
    later: Look
    span_seconds: float
    change: Change
    upheaval: bool = False
    """Whether the camera moved, or so much changed that it may have."""
    vague: bool = False
    """Whether it is blurred, or the earlier picture was moved onto the later, so that each step may be a little off."""
    cluttered: bool = False
    """Whether rain, noise or shake leaves much change that is nobody."""
    raining: bool = False
    """Whether drops or flakes have been wiped from both pictures."""

    @property
    def before(self) -> Picture:
        return self.earlier.picture

    @property
    def now(self) -> Picture:
        return self.later.picture

    @property
    def cells(self) -> Picture:
        return self.later.cells


@dataclass(frozen=True, slots=True)
class Gauge:
    """What is known of a pair before its change is found."""

    contrast_levels: float
    live: Mask
    """Every second row and column of cells: where noise would show."""
    doubt_levels: Floats | None
    """(rows, cols), raises the gate of single cells."""


def live_cells(cells: Picture, ignored: Mask | None) -> Mask:
    """Black bars, a burnt-out sky and ignored zones are free of noise, and would make the rest seem to move."""
    sample = cells[::2, ::2]
    live = (sample > CLIPPED_LEVELS[0]) & (sample < CLIPPED_LEVELS[1])
    heeded = np.ones_like(live) if ignored is None or ignored[::2, ::2].all() else ~ignored[::2, ::2]
    live &= heeded
    return live if np.count_nonzero(live) >= MIN_LIVE_SHARE * np.count_nonzero(heeded) else heeded


def find_change(previous: Picture, current: Picture, cell_pixels: int, gauge: Gauge) -> Change:
    """Noise is read from the quietest fifth of the live cells."""
    contrast_levels, doubt_levels = gauge.contrast_levels, gauge.doubt_levels
    difference = Look.of(np.asarray(cv2.absdiff(previous, current), np.uint8), cell_pixels)
    sample = difference.cells[::2, ::2][gauge.live]
    sample.partition(len(sample) // 5)
    floor = min(max(GATE_SHARE_OF_CONTRAST * contrast_levels, GATE_FLOOR_LEVELS[0]), GATE_FLOOR_LEVELS[1])
    gate = int(min(max(GATE_OVER_NOISE * int(sample[len(sample) // 5]), floor), MAX_GATE_LEVELS))
    cells = difference.cells > (gate if doubt_levels is None else np.maximum(doubt_levels, gate))
    if count := int(np.count_nonzero(cells)):
        cells &= cv2.boxFilter(cells.view(np.uint8), -1, (3, 3), normalize=False) >= MIN_TOGETHER
        count = int(np.count_nonzero(cells))
    return Change(difference.picture, difference.halved, difference.cells, gate, cells, count)
