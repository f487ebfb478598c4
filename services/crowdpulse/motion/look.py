"""A grey picture, at the three sizes at which it is read."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.video.sampling import Picture


@dataclass(frozen=True, slots=True)
class Look:
    picture: Picture
    halved: Picture
    cells: Picture
    """(rows, cols), the mean of each whole cell."""

    @staticmethod
    def of(picture: Picture, cell_pixels: int) -> "Look":
        halved = block_means(picture, 2)
        # Halving twice is several times faster than quartering.
        cells = block_means(halved, 2) if cell_pixels == 4 else block_means(picture, cell_pixels)
        return Look(picture, halved, cells)


def block_means(picture: Picture, side_pixels: int) -> Picture:
    rows, cols = picture.shape[0] // side_pixels, picture.shape[1] // side_pixels
    whole = picture[: rows * side_pixels, : cols * side_pixels]
    return np.asarray(cv2.resize(whole, (cols, rows), interpolation=cv2.INTER_AREA), np.uint8)
