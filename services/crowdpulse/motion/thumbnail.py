"""What MuST-3AN sees of a tick: three planes for its appearance stream, and three for its temporal stream."""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.motion.records import Motion, View
from crowdpulse.stage.interface import Arrays, Floats, Indices, StageSettings
from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.video.sampling import Picture, resize

THUMBNAIL_VERSION = 1
"""Raise it when a plane changes meaning: models trained before that are then refused."""

SIDE_PIXELS = {DEFAULT.name: 32, PAPER.name: 200}
PLANES = 3
WHITE = 255

TOP_SPEED = 4.0
"""Times the usual speed. It is drawn white."""
TOP_BODY_HEIGHT = 0.5
"""In picture heights. It is drawn white."""
CALM_PEOPLE = 3.0
"""Every crowd is padded with this many calm people, so that one who hurries through an empty scene is no panic."""
NEIGHBOURS = np.ones((3, 3), np.uint8)


class ThumbnailProbe:
    """Gives `appearance` and `temporal`, both (PLANES, side, side) uint8, and nothing while nobody moves.

    By default they hold only ratios, taken at the particles, so light, noise and shake leave no trace in them;
    and `weights`, (1, side, side), is the share of the crowd in each pixel.
    """

    def __init__(self, settings: StageSettings) -> None:
        self._whole_frames = settings.preset == PAPER.name
        self._recent: deque[Picture] = deque(maxlen=PLANES)
        self._last: Arrays = {}

    def take(self, view: View, pair: Pair | None, motion: Motion) -> Arrays:
        if not motion.moving:
            self._recent.clear()
            self._last = {}
        elif self._whole_frames:
            self._last = frame_thumbnail(self._remember(view.picture))
        elif pair is not None:  # a repeated picture keeps its thumbnail
            crowd = motion.crowd * motion.inside
            appearance, speed, people = _crowd_planes(pair, motion, crowd)
            weights = people / (float(crowd.sum()) + CALM_PEOPLE)
            temporal = np.array(self._remember(speed))
            self._last = {"appearance": appearance, "temporal": temporal, "weights": weights[None]}
        return self._last

    def _remember(self, plane: Picture) -> list[Picture]:
        """The newest first. The first after a pause stands in for those before it."""
        self._recent.extendleft([plane] * (1 if self._recent else PLANES))
        return list(self._recent)


def frame_thumbnail(newest_first: Sequence[Picture]) -> Arrays:
    """The paper's input, from RGB frames t, t − 1 and t − 2: the first in colour, and all three in grey."""
    small = [resize(picture, (SIDE_PIXELS[PAPER.name],) * 2) for picture in newest_first]
    return {
        "appearance": np.ascontiguousarray(small[0].transpose(2, 0, 1)),
        "temporal": np.stack([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in small]),
    }


def _crowd_planes(pair: Pair, motion: Motion, crowd: Floats) -> tuple[Picture, Picture, Floats]:
    """The appearance (silhouettes, renewal and body height), the speed, and the people in each pixel."""
    particles, side = motion.particles, SIDE_PIXELS[DEFAULT.name]
    cells = particles.rows * particles.grid_cols + particles.cols
    pixels = _pixel_of_cell(particles.grid_shape, side).take(cells)
    count = np.bincount(pixels, minlength=side * side)
    values = (_renewal(pair, cells), motion.body_height, particles.speed / motion.usual_speed, crowd)
    sums = np.array([count, *(np.bincount(pixels, value, side * side) for value in values)], np.float32)
    sums[1:-1] /= np.maximum(sums[0], 1)
    cells_per_pixel = particles.grid_rows * particles.grid_cols / (side * side)
    whites = np.array([cells_per_pixel, 1, TOP_BODY_HEIGHT * particles.grid_rows, TOP_SPEED], np.float32)
    planes = np.minimum(sums[:-1] * (WHITE / whites)[:, None], WHITE).astype(np.uint8).reshape(-1, side, side)
    return planes[:PLANES], planes[PLANES], sums[-1].reshape(side, side)


@lru_cache(maxsize=16)
def _pixel_of_cell(grid_shape: tuple[int, int], side: int) -> Indices:
    """Both are counted in reading order."""
    rows, cols = (np.arange(length) * side // length for length in grid_shape)
    return np.add.outer(rows * side, cols).ravel()


def _renewal(pair: Pair, cells: Indices) -> Floats:
    """From 0 to 1: how much each of the cells changed, against the contrast that there was to change."""
    contrast = cv2.morphologyEx(pair.cells, cv2.MORPH_GRADIENT, NEIGHBOURS).take(cells).astype(np.float32)
    change = pair.change.cell_difference.take(cells).astype(np.float32)
    return np.asarray(change / (change + contrast + 1), np.float32)
