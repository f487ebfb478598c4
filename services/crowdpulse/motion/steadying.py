"""The camera's own motion, read from where the backdrop has gone."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.motion.backdrop import AT_HOME, Backdrop, Fit, corner_shifts, detail_of
from crowdpulse.motion.firmness import Firmness
from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats
from crowdpulse.video.sampling import Picture

# Steps and poses are in pixels of the halved picture.
MIN_STEP_PIXELS = 0.05
STEP_NOISE_PIXELS = 0.03
"""Over the share of the picture that is backdrop: the less there is, the more the people sway it."""
STEP_OVER_SWAY = 2.5
FAR_FROM_HOME_PIXELS = (6.0, 12.0)
"""What goes further than the first without coming back is a crowd. At the second, a backdrop is begun anew."""

DISTURBED_OF_USUAL = 0.8
LOST_OF_USUAL = 0.45
FRESH_OF_USUAL = 0.7  # a single picture holds people and noise too
IN_PLACE_MATCH = 0.45
IN_PLACE_AFTER_TICKS = 10
CROWD_PATIENCE_TICKS = 30
BUSY_MEMORY_TICKS = 15
IDLE_STRIDE_TICKS = 10  # while nothing changes, the backdrop is only kept fresh


@dataclass(frozen=True, slots=True)
class Shift:
    transform: Floats | None = None
    """(2, 3), from the previous picture to the present one; None if the camera stood still."""
    lost: bool = False
    """The backdrop has gone, in no way that can be undone."""


class Steadier:
    def __init__(self, grid_shape: tuple[int, int]) -> None:
        self._firmness = Firmness()
        self._busy = np.zeros(grid_shape, np.float32)
        self._observed_ticks = 0
        self.in_place = False
        """Whether whatever shows of the backdrop is where it was, firm or not."""
        self._idle_ticks = 0
        self._crowd_ticks = 0
        """While this lasts nothing is followed, so that the crowd averages out of the backdrop."""

    @property
    def firm(self) -> bool:
        """False while a crowd hides the backdrop, and the camera's motion cannot be read from it."""
        return self._firmness.firm

    def restart(self, picture: Picture) -> None:
        """From this picture, which may show anything."""
        self._backdrop = Backdrop(detail_of(picture), self._busy)
        self._pose = AT_HOME
        self._firmness.restart()

    def camera_motion(self, picture: Picture, changed_cells: int, sweeping: bool) -> Shift:
        """While the camera is `sweeping`, each picture is compared with the last alone."""
        firmness, fresh = self._firmness, self._backdrop.ticks == 1
        self._idle_ticks = self._idle_ticks + 1 if changed_cells == 0 and firmness.firm else 0
        if self._idle_ticks % IDLE_STRIDE_TICKS:
            return Shift()
        self._crowd_ticks = max(self._crowd_ticks - 1, 0)
        detail = detail_of(picture)
        still = self._backdrop.fit_at(detail, self._pose)
        self.in_place = self._backdrop.ticks >= IN_PLACE_AFTER_TICKS and still.match >= max(
            IN_PLACE_MATCH, self._good_match
        )
        fit = self._backdrop.best_fit(detail, still, self._good_match) if self._stirred(still) else still
        lost_match = LOST_OF_USUAL * firmness.usual_match * (FRESH_OF_USUAL if fresh and not sweeping else 1)
        lost = firmness.firm and fit.match < lost_match
        firmness.compare(fit.match, lost or sweeping, fresh and not self._crowd_ticks)
        if lost:
            self.restart(picture)
            return Shift(lost=True)
        if fit is not still:
            steps = corner_shifts(fit.pose - self._pose + AT_HOME, fit.detail.shape)
            if np.abs(steps).max() > self._least_step:
                return self._follow(fit, steps, picture, sweeping)
        firmness.stood(still.match, still.step, self._backdrop.share)
        self._backdrop.learn(still.detail)
        return Shift()

    def observe(self, people: Particles) -> None:
        """Notes what moved once the camera's motion was taken out."""
        self._observed_ticks += 1
        cv2.accumulateWeighted(people.mask(), self._busy, 1 / min(self._observed_ticks, BUSY_MEMORY_TICKS))

    @property
    def _least_step(self) -> float:
        by_share = STEP_NOISE_PIXELS / (self._backdrop.share + 1e-3)
        return MIN_STEP_PIXELS + min(by_share, STEP_OVER_SWAY * self._firmness.sway)

    @property
    def _good_match(self) -> float:
        return 1.0 if self._backdrop.ticks == 1 else DISTURBED_OF_USUAL * self._firmness.usual_match

    def _stirred(self, still: Fit) -> bool:
        """Whether the backdrop is worth looking for elsewhere. So a steady camera costs little."""
        surprise = np.abs(still.step - self._firmness.creep * self._firmness.firm).max()
        return not self._crowd_ticks and bool(still.match < self._good_match or surprise > self._least_step)

    def _follow(self, fit: Fit, steps: Floats, picture: Picture, sweeping: bool) -> Shift:
        """What is not firm is followed only to see whether it comes back."""
        firm = self._firmness.firm
        shift = Shift(_between(self._pose, fit.pose) if firm else None)
        self._pose = fit.pose
        self._firmness.moved(fit.match, np.append(steps.mean(axis=0), (0, 0)), self._backdrop.share)
        self._backdrop.learn(fit.detail)
        if sweeping or np.abs(corner_shifts(fit.pose, fit.detail.shape)).max() > FAR_FROM_HOME_PIXELS[firm]:
            self._crowd_ticks = 0 if firm else CROWD_PATIENCE_TICKS
            self.restart(picture)
        return shift


def _between(before: Floats, now: Floats) -> Floats:
    """(2, 3), in pixels of the whole picture, from two poses on the halved one."""
    double = np.diag([2, 2, 1])
    return np.asarray((double @ now @ np.linalg.inv(double @ before))[:2], np.float32)


def align(previous: Picture, current: Picture, transform: Floats) -> Picture:
    """The previous picture as the camera would see it now. What it did not cover is taken as unchanged."""
    size = (current.shape[1], current.shape[0])
    flags = cv2.INTER_CUBIC
    aligned = cv2.warpAffine(previous, transform, size, current.copy(), flags, cv2.BORDER_TRANSPARENT)
    return np.asarray(aligned, np.uint8)
