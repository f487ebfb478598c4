"""Tells the change that a body makes from that of passing light, an insect at the lens, or a snowflake."""

import cv2
import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.stage.interface import Floats, Indices, Mask

# All of it is measured on the halved picture.
DETAIL_WINDOW = (5, 5)
NEAR_WINDOW = (6, 6)
BODY_WINDOW = (10, 10)

MIN_DETAIL_OF_CHANGE = 0.38
"""A body has edges. Light, and anything too near to be in focus, has none."""
MIN_DETAIL_MOVED = 0.65
"""A body takes its texture along. Under light that slides along a wall, the texture stays."""
MIN_COVER = 0.24
"""A body changes much of the window around it. A flake changes two dots."""
SNOW_COVER = 0.22
"""More, in snow, of what falls."""
SNOWING_SHARE = (0.15, 0.35)
"""Of what falls fast, being flakes."""
FULL_STEP_PIXELS = 5.0  # a shorter step changes less, and so less is asked of it


def solid(pair: Pair, rows: Indices, cols: Indices, step_pixels: Floats, cell_pixels: int) -> Mask:
    """(n,), whether what moved at each cell could be a body."""
    at = (rows * cell_pixels + cell_pixels // 2) // 2, (cols * cell_pixels + cell_pixels // 2) // 2

    def mean(picture: cv2.typing.MatLike, window: tuple[int, int] = NEAR_WINDOW) -> Floats:
        return np.asarray(cv2.boxFilter(picture, cv2.CV_32F, window)[at], np.float32)

    now, before = pair.later.halved, pair.earlier.halved
    change, smooth_now = cv2.absdiff(now, before), cv2.blur(now, DETAIL_WINDOW)
    detail = cv2.addWeighted(now, 1, smooth_now, -1, 128)
    earlier_detail = cv2.addWeighted(before, 1, cv2.blur(before, DETAIL_WINDOW), -1, 128)
    detail_change = mean(cv2.absdiff(detail, earlier_detail))
    # The share of a window that changed is mean(d)² / mean(d²), which needs no threshold.
    cover = mean(change, BODY_WINDOW) ** 2 / (cv2.sqrBoxFilter(change, cv2.CV_32F, BODY_WINDOW)[at] + 1e-6)

    asked = np.minimum(np.hypot(step_pixels[:, 0], step_pixels[:, 1]) / FULL_STEP_PIXELS, 1)
    has_edges = detail_change >= MIN_DETAIL_OF_CHANGE * mean(change)
    carries_texture = detail_change >= asked * MIN_DETAIL_MOVED * mean(cv2.absdiff(now, smooth_now))
    return np.asarray(
        has_edges
        & carries_texture
        & (cover >= asked * _needed_cover(cover, asked, step_pixels, pair.raining))
    )


def _needed_cover(cover: Floats, asked: Floats, step_pixels: Floats, raining: bool) -> Floats:
    """Flakes that fall close together can pass for a body, so in snow more is asked.

    Wiping hides most, but leaves those that cross something bright.
    """
    falling = step_pixels[:, 1] > np.abs(step_pixels[:, 0])
    flake_share = (asked * falling) @ (cover < MIN_COVER * asked) / (asked @ falling + 10)
    snowing = 1 if raining else np.interp(flake_share, SNOWING_SHARE, (0, 1))
    return np.asarray(MIN_COVER + snowing * SNOW_COVER * falling, np.float32)
