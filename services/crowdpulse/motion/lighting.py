"""Takes changes of light out of a pair of pictures."""

import cv2
import numpy as np

from crowdpulse.motion.look import Look
from crowdpulse.stage.interface import Floats
from crowdpulse.video.sampling import Picture

MIN_SHIFT_LEVELS = 1
MIN_SHIFTED_SHARE = 0.1
"""Of the picture, in smooth patches. People alone change less than this, as their median change is nothing."""
MEDIAN_CELLS = 5  # of the halved grid: a window wider than a person
DARK_LEVELS = 8.0  # keeps the gain of black from being noise
DOUBT_OF_UNEVENNESS = 0.8
MIN_DOUBT_LEVELS = 1.5  # in a dark picture, rounding alone leaves this much
AROUND = np.ones((3, 3), np.uint8)


def relight(previous: Look, current: Look) -> tuple[Picture, Floats] | None:
    """The previous picture in the current light, and how far off each cell may be; None if the light is the same.

    The gain is a local median, so it follows a cloud but no person. It is least sure at the cloud's edge.
    """
    shifted = cv2.absdiff(previous.cells, current.cells) > MIN_SHIFT_LEVELS
    if np.count_nonzero(shifted) < MIN_SHIFTED_SHARE * shifted.size:
        return None
    before = previous.cells[::2, ::2] + np.float32(DARK_LEVELS)
    gain = cv2.medianBlur((current.cells[::2, ::2] + np.float32(DARK_LEVELS)) / before, MEDIAN_CELLS)
    if np.count_nonzero(np.abs(gain - 1) * before > MIN_SHIFT_LEVELS + 0.1) < MIN_SHIFTED_SHARE * gain.size:
        return None
    unevenness = cv2.morphologyEx(gain, cv2.MORPH_GRADIENT, AROUND) * before
    doubt_levels = cv2.resize(MIN_DOUBT_LEVELS + DOUBT_OF_UNEVENNESS * unevenness, previous.cells.shape[::-1])
    gain = cv2.resize(cv2.blur(gain, (3, 3)), previous.picture.shape[::-1])
    lit = (previous.picture + np.float32(DARK_LEVELS)) * gain - np.float32(DARK_LEVELS)
    return np.asarray(cv2.convertScaleAbs(np.maximum(lit, 0)), np.uint8), np.asarray(doubt_levels, np.float32)
