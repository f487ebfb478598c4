"""The limits on zones. Client and gateway both apply them, so that what one accepts the other does too."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

Corners = Sequence[tuple[float, float]]
"""(x, y), in fractions of the picture."""

MAX_ZONES = 64
MAX_CORNERS = 256
MAX_NAME_LENGTH = 100
MAX_IGNORED_SHARE = 0.99
MASK_SHAPE = (96, 128)
SUBPIXEL_BITS = 4


def mask_of(polygons: Iterable[Corners], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Of this (rows, cols), and true inside any of the polygons."""
    mask = np.zeros(shape, np.uint8)
    for polygon in polygons:
        corners = (np.array(polygon) * shape[::-1] - 0.5) * 2**SUBPIXEL_BITS
        cv2.fillPoly(mask, [np.rint(corners).astype(np.int32)], 1, shift=SUBPIXEL_BITS)
    return mask.view(np.bool_)


def hide_everything(ignored: Iterable[Corners]) -> bool:
    return bool(mask_of(ignored, MASK_SHAPE).mean() > MAX_IGNORED_SHARE)
