"""The fine detail that has stayed in place of late. People, rain and noise average out of it."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from crowdpulse.stage.interface import Floats
from crowdpulse.video.sampling import Picture

FULL_CONTRAST = 0.05  # stronger edges count for no more, so that a white shirt cannot outvote faint paving
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 8) / np.float32(FULL_CONTRAST)
WINDOW = (5, 5)
MEMORY_TICKS = 20
BORDER_PIXELS = 4
FAINT_DETAIL = 0.1
EVEN_SAY_FROM = 0.2  # so that someone who stands on plain ground counts for no more than their area
MAX_BUSY_SHARE = 0.3
DAMPING = 0.01  # a view with only one straight edge cannot say how far it slid along it

SEARCH_PIXELS = 8
NEAR_PIXELS = 0.5  # from further, Gauss-Newton may settle one tile off
ZOOM_PIXELS = 3
MAX_REFINEMENTS = 5
REFINED_PIXELS = 0.04

AT_HOME = np.eye(3, dtype=np.float32)


def detail_of(picture: Picture) -> Floats:
    """At half size, from -1 to 1: how much brighter each pixel is than those around it. Light leaves a ratio alone."""
    level = cv2.LUT(cv2.pyrDown(picture), LOG_LEVELS)  # a plain mean would alias thin lines
    return np.asarray(cv2.subtract(level, cv2.blur(level, WINDOW)).clip(-1, 1), np.float32)


@dataclass(frozen=True, slots=True)
class Fit:
    """How well a picture shows the backdrop in one pose."""

    pose: Floats
    """(3, 3), from the backdrop's pixels to the picture's."""
    detail: Floats
    """The picture's, moved onto the backdrop."""
    match: float
    """1 if all of the backdrop is there, and 0 for another view. Rain and noise lower it only a little."""
    step: Floats
    """(4,), in pixels, the little further that it has gone: right, down, and zoom and turn at a corner."""


class Backdrop:
    def __init__(self, detail: Floats, busy: Floats) -> None:
        """`busy`, on any grid, is the share of the time that people have moved there. It is read as it changes."""
        self._busy = busy
        self._mean = detail.copy()
        self._square = detail * detail
        self.ticks = 1
        self._reweigh_at_ticks = 1

    def learn(self, detail: Floats) -> None:
        self.ticks += 1
        rate = 1 / min(self.ticks, MEMORY_TICKS)
        cv2.accumulateWeighted(detail, self._mean, rate)
        cv2.accumulateWeighted(detail * detail, self._square, rate)

    def fit_at(self, detail: Floats, pose: Floats) -> Fit:
        if self.ticks >= self._reweigh_at_ticks:
            self._reweigh()
        if pose is not AT_HOME:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            detail = np.asarray(cv2.warpAffine(detail, pose[:2], detail.shape[::-1], flags=flags), np.float32)
        match = float(np.vdot(self._pattern, detail))
        return Fit(pose, detail, match, self._solver @ detail.ravel() / max(match, 0.3) - self._own_step)

    def best_fit(self, detail: Floats, start: Fit, good_match: float) -> Fit:
        """Gauss-Newton from the start; if that is not good, from the best whole-pixel shift; then from two zooms."""
        best = self._refined(detail, start) if start.match > good_match / 3 else start
        if best.match >= good_match and np.abs(start.step).max() < NEAR_PIXELS:
            return best
        matches = cv2.matchTemplate(np.pad(start.detail, SEARCH_PIXELS), self._pattern, cv2.TM_CCORR)
        right, down = (place - SEARCH_PIXELS for place in cv2.minMaxLoc(matches)[3])
        for step in ((right, down, 0, 0), (0, 0, ZOOM_PIXELS, 0), (0, 0, -ZOOM_PIXELS, 0)):
            if any(step) or best is start:
                pose = start.pose @ _pose(np.array(step, np.float32), detail.shape)
                best = max(best, self._refined(detail, self.fit_at(detail, pose)), key=lambda fit: fit.match)
            if best.match >= good_match / 2:
                break
        return best

    def _refined(self, detail: Floats, fit: Fit) -> Fit:
        for _ in range(MAX_REFINEMENTS):
            if np.abs(fit.step).max() < REFINED_PIXELS:
                break
            fit = self.fit_at(detail, fit.pose @ _pose(fit.step, detail.shape))
        return fit

    def _reweigh(self) -> None:
        """Each pixel counts by how much of the detail around it has stood still."""
        mean = self._mean
        still, total = cv2.blur(mean * mean, WINDOW), cv2.blur(self._square, WINDOW)
        busy = cv2.dilate(self._busy, np.ones((5, 5), np.uint8))
        clear = cv2.resize(np.maximum(1 - busy / MAX_BUSY_SHARE, 0), mean.shape[::-1])
        x, y, inside = _places(*mean.shape)
        weight = (still / (total + np.float32(FAINT_DETAIL**2))) ** 2 * inside * clear
        self.share = float(weight.mean())
        weight /= still + np.float32(EVEN_SAY_FROM**2)
        across, down = (cv2.Sobel(mean, cv2.CV_32F, *axis, ksize=1, scale=-0.5) for axis in ((1, 0), (0, 1)))
        slopes = np.stack([across, down, across * x + down * y, down * x - across * y]).reshape(4, -1)
        weighted = slopes * weight.ravel()
        curvature = weighted @ slopes.T
        curvature += np.eye(4, dtype=np.float32) * (DAMPING * np.trace(curvature) + 1e-3)
        self._solver = np.linalg.inv(curvature) @ weighted
        self._own_step = self._solver @ mean.ravel()
        self._pattern = weight * mean
        self._pattern /= np.vdot(self._pattern, mean) + np.float32(1e-3)
        self._reweigh_at_ticks = self.ticks + min(self.ticks, MEMORY_TICKS)


def corner_shifts(pose: Floats, shape: tuple[int, ...]) -> Floats:
    """(4, 2), how far the pose moves each corner of a picture."""
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32) * shape[::-1]
    return np.asarray(corners @ pose[:2, :2].T + pose[:2, 2] - corners, np.float32)


def _pose(step: Floats, shape: tuple[int, ...]) -> Floats:
    """(3, 3), of a step as Fit gives it."""
    rows, cols = shape
    right, down, zoom, turn = step.tolist()
    zoom, turn = (2 * part / np.hypot(rows, cols) for part in (zoom, turn))
    x, y = (cols - 1) / 2, (rows - 1) / 2
    return np.array(
        [
            [1 + zoom, -turn, right - zoom * x + turn * y],
            [turn, 1 + zoom, down - turn * x - zoom * y],
            [0, 0, 1],
        ],
        np.float32,
    )


@cache
def _places(rows: int, cols: int) -> tuple[Floats, Floats, Floats]:
    """Each pixel's x and y from the middle, in distances to a corner; and 1 if it is clear of the border."""
    y, x = np.indices((rows, cols), np.float32)
    reach = float(np.hypot(rows, cols)) / 2
    inside = np.ones((rows - 2 * BORDER_PIXELS, cols - 2 * BORDER_PIXELS), np.float32)
    return (x - (cols - 1) / 2) / reach, (y - (rows - 1) / 2) / reach, np.pad(inside, BORDER_PIXELS)
