"""Whether the lens is covered, dazzled or out of focus."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.video.sampling import Picture

MIN_CONTRAST_LEVELS = 2.5
MIN_SHARPNESS_OF_USUAL = 0.45
SHARPNESS_MEMORY_SECONDS = 30.0


@dataclass(frozen=True, slots=True)
class Exposure:
    """Of a picture's cells, in grey levels."""

    brightness: float
    contrast: float
    detail: float

    @staticmethod
    def of(cells: Picture) -> "Exposure":
        mean, deviation = cv2.meanStdDev(cells)
        detail = cv2.norm(cv2.Laplacian(cells, cv2.CV_16S), cv2.NORM_L1) / cells.size
        return Exposure(mean.item(), deviation.item(), detail)


class LensWatch:
    def __init__(self) -> None:
        self.usual_sharpness = np.zeros(2)
        """Detail over contrast, which haze leaves alone, and over brightness, which patchy light does."""

    def obscured(self, exposure: Exposure, elapsed_seconds: float) -> bool:
        """A cover or a blur lowers both kinds of sharpness."""
        now = np.array(
            [exposure.detail / max(exposure.contrast, 1), exposure.detail / max(exposure.brightness, 1)]
        )
        usual = self.usual_sharpness
        if exposure.contrast < MIN_CONTRAST_LEVELS or all(now < MIN_SHARPNESS_OF_USUAL * usual):
            return True
        usual += (min(elapsed_seconds / SHARPNESS_MEMORY_SECONDS, 1) if usual[0] else 1) * (now - usual)
        return False
