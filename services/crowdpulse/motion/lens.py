"""Whether the lens is covered, dazzled or out of focus."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.video.sampling import Picture

MIN_CONTRAST_LEVELS = 2.5
MIN_SHARPNESS_OF_USUAL = 0.45
SOFT_SHARPNESS_OF_USUAL = 0.65
SHARPNESS_MEMORY_SECONDS = 30.0
CLOCK_SHARE = 0.15
SPOT_CELLS = (3, 3)


@dataclass(frozen=True, slots=True)
class Exposure:
    """Of a picture's cells, in grey levels."""

    brightness: float
    contrast: float
    detail: float
    sharpest: float
    """The detail of the sharpest spot, clear of the top and bottom, where a clock may be burnt in."""

    @staticmethod
    def of(cells: Picture) -> "Exposure":
        mean, deviation = cv2.meanStdDev(cells)
        detail, margin = cv2.convertScaleAbs(cv2.Laplacian(cells, cv2.CV_16S)), int(CLOCK_SHARE * len(cells))
        sharpest = cv2.minMaxLoc(cv2.blur(detail[margin:-margin], SPOT_CELLS))[1]
        return Exposure(mean.item(), deviation.item(), cv2.mean(detail)[0], sharpest)


class LensWatch:
    def __init__(self) -> None:
        self.usual_sharpness = np.zeros(3)
        """Detail over contrast, which haze leaves alone; over brightness, which patchy light does; and the
        sharpest spot over brightness, which a crowd that leaves plain ground does, while anyone is in view."""
        self.soft = False
        """Whether the picture is blurred enough for flow to slide along what edges are left."""

    def obscured(self, exposure: Exposure, elapsed_seconds: float) -> bool:
        """A cover or a blur lowers all three kinds of sharpness."""
        contrast, brightness = max(exposure.contrast, 1), max(exposure.brightness, 1)
        now = np.array(
            [exposure.detail / contrast, exposure.detail / brightness, exposure.sharpest / brightness]
        )
        usual = self.usual_sharpness
        if exposure.contrast < MIN_CONTRAST_LEVELS or all(now < MIN_SHARPNESS_OF_USUAL * usual):
            return True
        self.soft = all(now < SOFT_SHARPNESS_OF_USUAL * usual)
        usual += (min(elapsed_seconds / SHARPNESS_MEMORY_SECONDS, 1) if usual[0] else 1) * (now - usual)
        return False
