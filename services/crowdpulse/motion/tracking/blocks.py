"""Block matching, for all heads at once. Blocks are sampled in body heights, so near and far people cost alike."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdpulse.motion.change import Pair
from crowdpulse.stage.interface import Floats, Mask
from crowdpulse.video.sampling import Picture

Points = NDArray[np.complex64]
"""Positions or velocities in pixels, as x + iy, with y down."""

PITCH_HEIGHTS = 0.03
"""The distance between a block's samples, and between the shifts that are tried."""
BLOCK_COLS = range(-3, 4)
BLOCK_ROWS = range(-1, 8)  # in pitches from the middle of the head: it and the shoulders
RIDGE = 0.03  # along a plain edge there is nothing to match, and the guess stands
MAX_WEIGHT_GATES = 4  # a change of this many noise gates is surely the person, and more says no more
MAX_UNEXPLAINED = 0.3
"""A match is poor if it leaves more than this share of the squared difference that standing still leaves."""


def lattice(xs: ArrayLike, ys: ArrayLike) -> Points:
    """Every x + iy, in reading order."""
    return np.asarray(np.add.outer(1j * np.asarray(ys, float), np.asarray(xs, float)).ravel(), np.complex64)


class Stencil:
    """Spots around a head, in multiples of some size of each person's own."""

    def __init__(self, spots: Points) -> None:
        self.spots = spots
        self._basis = np.array([np.ones_like(spots), spots])

    def place(self, heads: Points, size: Floats) -> Points:
        """(heads, spots)."""
        return np.asarray(np.array([heads, size], np.complex64).T.dot(self._basis))


def sample(picture: Picture, points: Points) -> Floats:
    """The grey levels at a 2-D array of points, interpolated."""
    where = points.view(np.float32).reshape(len(points), -1, 2)
    return cv2.remap(picture, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE).astype(np.float32)


class Search:
    """A block at every shift within a radius, cut from one window."""

    def __init__(self, cols: range, rows: range, radius: int) -> None:
        reach = range(-radius, radius + 1)
        wide, tall = (range(side.start - radius, side.stop + radius) for side in (cols, rows))
        self.block, self.window = Stencil(lattice(cols, rows)), Stencil(lattice(wide, tall))
        self.shifts = lattice(reach, reach)
        within = self.shifts[:, None] + self.block.spots - self.window.spots[0]
        self.cuts = (within.imag * len(wide) + within.real).astype(np.intp)
        """(shifts, samples), where in the window each sample of each shifted block is."""


class BlockMatcher:
    def __init__(self, radius_pitches: int) -> None:
        search = Search(BLOCK_COLS, BLOCK_ROWS, radius_pitches)
        side = 2 * radius_pitches + 1
        # The outermost shifts only give the slopes beside the others.
        tried = np.flatnonzero(np.pad(np.ones((side - 2, side - 2)), 1))
        self._block, self._window = search.block, search.window
        self._shifts, self._cuts = search.shifts[tried], search.cuts[tried]
        self._crosses = search.cuts[tried[:, None] + [-1, -side, 0, 1, side]]

    def match(self, pair: Pair, heads: Points, height: Floats, guess: Points) -> tuple[Points, Mask]:
        """How far each head has moved, and whether the match is good.

        Samples weigh as much as they changed, or the ground around a head would hold it back.
        """
        pitch = height * PITCH_HEIGHTS
        at = self._block.place(heads, pitch)
        block = sample(pair.before, at)
        change = np.abs(sample(pair.now, at) - block)
        weight = np.minimum(change, MAX_WEIGHT_GATES * pair.change.gate_levels) + 1
        window = sample(pair.now, self._window.place(heads + guess, pitch))
        errors = window.take(self._cuts, axis=1)
        errors -= block[:, None]
        cost = np.vecdot(np.square(errors, out=errors), weight[:, None])
        best, starts = cost.argmin(axis=1), np.arange(0, window.size, window.shape[1])
        cross = window.take(self._crosses.take(best, axis=0) + starts[:, None, None])
        step = guess + (self._shifts[best] + _between_shifts(cross, block, weight)) * pitch
        return step, cost.min(axis=1) < MAX_UNEXPLAINED * np.vecdot(change * change, weight)


_SLOPES_AND_LEVEL = np.array([[-0.5, 0, 0, 0.5, 0], [0, -0.5, 0, 0, 0.5], [0, 0, 1, 0, 0]], np.float32)
_XX, _XY, _XE, _, _YY, _YE, _, _, _ = np.eye(9)
_NORMAL_EQUATION = np.array(
    [(0.5 + RIDGE) * (_XX + _YY), (_XX - _YY) / 2 + 1j * _XY, _XE + 1j * _YE], np.complex64
)
"""From the weighted products of the slopes x and y and the error e, to a, b and c in a f + b f* + c = 0."""


def _between_shifts(cross: Floats, block: Floats, weight: Floats) -> Points:
    """One Gauss-Newton step f, in pitches, from the blocks (n, 5, samples) left, above, at, right and below the best.

    A parabola through the costs would be biased wherever a head has an edge on one side only.
    """
    terms = _SLOPES_AND_LEVEL @ cross
    terms[:, 2] -= block
    products = (terms * weight[:, None]) @ terms.mT
    a, b, c = _NORMAL_EQUATION.dot(products.reshape(len(block), -1).T)
    a += 1
    fraction = (b * c.conj() - a * c) / (a * a - b * b.conj())
    return np.asarray(fraction / np.maximum(np.abs(fraction), 1))
