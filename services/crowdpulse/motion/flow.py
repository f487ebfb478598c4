"""Optical flow at the cells that changed."""

from collections import deque
from typing import Protocol

import cv2
import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.motion.leaps import Leaps
from crowdpulse.stage.interface import Floats, Indices, Mask
from crowdpulse.video.sampling import Picture

DIS_STRIDE_CELLS = 5
DIFFERENCE_WEIGHT = 2.0
PICTURE_WEIGHT = 0.3
REFINE_WINDOW_PIXELS = (8, 16)
"""About a torso: a shorter window follows swinging legs, and OpenCV is twice as fast on rows of 8."""
DIFFERENCE_WINDOW_CELLS = (2, 4)  # the same window
DOUBTED_STEP_PIXELS = 4.0
MIN_DOUBTED = 4  # fewer can raise no alarm
NEAR_FAVOUR = 1.1
LOST_UNEXPLAINED = 0.5  # with more of the difference left, a cell may have leapt
LEAP_FAVOUR = 0.7  # a wide search finds some match by chance, so it must be clearly better
SLOW_CAMERA_SECONDS = 0.15  # over a longer span the guess is poorer, and a level of pyramid makes up for it
MAX_UNEXPLAINED = 0.8
"""Flow counts only if it removes a fifth of the difference. Light, noise and rain leave nearly all of it."""

PAPER_WINDOW_PIXELS = (15, 15)
PAPER_PARTICLE_TICKS = 3


class Flow(Protocol):
    def measure(self, pair: Pair, rows: Indices, cols: Indices) -> tuple[Floats, Mask]:
        """How far each cell has come, (n, 2), right and down, in pixels; and whether that can be trusted."""


def track(
    source: Picture,
    target: Picture,
    points: Floats,
    guess: Floats,
    window_pixels: tuple[int, int],
    levels: int,
) -> tuple[Floats, Floats]:
    """Lucas-Kanade: where the points are in the target, (n, 2), and the mean difference left (inf if lost)."""
    found, status, residual = cv2.calcOpticalFlowPyrLK(
        source,
        target,
        points,
        guess.copy(),
        winSize=window_pixels,
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5 + 5 * levels, 0.05),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return np.asarray(found, np.float32), np.where(status[:, 0], residual[:, 0], np.float32(np.inf))


class RefinedDis:
    """Coarse DIS flow catches runners; Lucas-Kanade at full size then sharpens it for people 20 pixels tall."""

    def __init__(self, cell_pixels: int) -> None:
        self._cell_pixels = cell_pixels
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._dis.setFinestScale(0)  # it is given one pixel for each cell
        self._dis.setPatchStride(DIS_STRIDE_CELLS)
        self._dis.setUseMeanNormalization(False)  # the pictures are relit already
        self._last_difference: Picture | None = None
        self._leaps = Leaps()

    def measure(self, pair: Pair, rows: Indices, cols: Indices) -> tuple[Floats, Mask]:
        # Windows overlap so much that a cell can share its result with the changed cell above it.
        shares = (rows % 2 == 1) & pair.change.cells[rows - 1, cols]
        own_rows, own_cols = rows[~shares], cols[~shares]
        owner = np.zeros(pair.change.cells.shape, np.intp)
        owner[own_rows, own_cols] = np.arange(len(own_rows))
        points = ((np.stack([own_cols, own_rows], axis=1) + 0.5) * self._cell_pixels - 0.5).astype(np.float32)
        origin, residual = self._refined(pair, points, self._coarse(pair)[own_rows, own_cols])
        difference = cv2.blur(pair.change.cell_difference, DIFFERENCE_WINDOW_CELLS)[own_rows, own_cols]
        for near, leap in self._leaps.find(
            pair, own_rows, own_cols, residual > LOST_UNEXPLAINED * difference
        ):
            starts = points.take(near, 0)
            found, left = track(pair.now, pair.before, starts, starts - leap, REFINE_WINDOW_PIXELS, levels=0)
            better = left < LEAP_FAVOUR * np.minimum(residual[near], difference[near])
            if np.count_nonzero(better) >= MIN_DOUBTED:
                origin[near[better]], residual[near[better]] = found[better], left[better]
        each = owner[rows - shares, cols]
        return (points - origin)[each], (residual < MAX_UNEXPLAINED * difference)[each]

    def _refined(self, pair: Pair, points: Floats, coarse_cells: Floats) -> tuple[Floats, Floats]:
        """Where the points were, and the difference left."""
        guess = points + coarse_cells * self._cell_pixels
        origin, residual = track(
            pair.now,
            pair.before,
            points,
            guess,
            REFINE_WINDOW_PIXELS,
            levels=int(pair.span_seconds > SLOW_CAMERA_SECONDS),
        )
        # A guess can be borrowed from an insect or a shadow nearby, and then slide along any straight edge.
        far = np.flatnonzero(np.abs(points - origin).max(axis=1) > DOUBTED_STEP_PIXELS)
        if len(far) >= MIN_DOUBTED:
            starts = points.take(far, 0)
            near, near_residual = track(pair.now, pair.before, starts, starts, REFINE_WINDOW_PIXELS, levels=0)
            better = near_residual < NEAR_FAVOUR * residual[far]
            origin[far[better]], residual[far[better]] = near[better], near_residual[better]
        return origin, residual

    def _coarse(self, pair: Pair) -> Floats:
        """(rows, cols, 2), in cells. It runs backwards, so that particles lie where people are now.

        It follows mostly the frame differences, in which a small cyclist is not drowned by the paving behind.
        """
        difference = pair.change.cell_difference
        earlier = difference if self._last_difference is None else self._last_difference
        self._last_difference = difference
        now = cv2.addWeighted(difference, DIFFERENCE_WEIGHT, pair.cells, PICTURE_WEIGHT, 0)
        before = cv2.addWeighted(earlier, DIFFERENCE_WEIGHT, pair.earlier.cells, PICTURE_WEIGHT, 0)
        return np.asarray(self._dis.calc(now, before, None), np.float32)  # type: ignore[call-overload]


class DenseLucasKanade:
    """Yen and Wang's particles: the median of pyramidal Lucas-Kanade flow over a cell's pixels and three ticks."""

    def __init__(self, cell_pixels: int) -> None:
        self._cell_pixels = cell_pixels
        self._offsets = np.indices((cell_pixels, cell_pixels)).reshape(2, -1).T[:, ::-1]
        self._recent: deque[Floats] = deque(maxlen=PAPER_PARTICLE_TICKS)

    def measure(self, pair: Pair, rows: Indices, cols: Indices) -> tuple[Floats, Mask]:
        corners = np.stack([cols, rows], axis=1) * self._cell_pixels
        points = (corners[:, None] + self._offsets).reshape(-1, 2).astype(np.float32)
        origin, residual = track(pair.now, pair.before, points, points, PAPER_WINDOW_PIXELS, levels=2)
        steps = np.where(np.isfinite(residual)[:, None], points - origin, 0)
        field = np.zeros((*pair.change.cells.shape, len(self._offsets), 2), np.float32)
        field[rows, cols] = steps.reshape(len(rows), -1, 2)
        self._recent.append(field)
        samples = np.concatenate([past[rows, cols] for past in self._recent], axis=1)
        return np.median(samples, axis=1).astype(np.float32), np.ones(len(rows), np.bool_)
