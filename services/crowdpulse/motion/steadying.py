"""The camera's own motion, read from where the backdrop has gone."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.motion.backdrop import AT_HOME, Backdrop, Fit, corner_shifts, detail_of
from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats
from crowdpulse.video.sampling import Picture

# Steps and poses are in pixels of the halved picture.
MIN_STEP_PIXELS = 0.05
STEP_NOISE_PIXELS = 0.03
"""Over the share of the picture that is backdrop: the less there is, the more the people sway it."""
FAR_FROM_HOME_PIXELS = 12.0
USUAL_RATE = 0.25
BUSY_MEMORY_TICKS = 15
IDLE_STRIDE_TICKS = 10  # while nothing changes, the backdrop is only kept fresh

DISTURBED_OF_USUAL = 0.8
LOST_OF_USUAL = 0.45
RIGID_MATCH = 0.8
"""A crowd that fills the picture and walks in step matches up to 0.7."""
FIRM_MATCH = 0.5
FIRM_SHARE = 0.03
FIRM_AFTER_TICKS = 4
FIRM_CREEP_PIXELS = 0.1
FIRM_SHARE_OF_PATH = 0.4
CROWD_CREEP_PIXELS = 0.3
CROWD_PATIENCE_TICKS = 30
MAX_DOUBTFUL_TICKS = 50


@dataclass(frozen=True, slots=True)
class Shift:
    transform: Floats | None = None
    """(2, 3), from the previous picture to the present one; None if the camera stood still."""
    lost: bool = False
    """The backdrop has gone, in no way that can be undone."""


class Steadier:
    """A crowd that fills the picture moves as a whole too. But it goes on, and a backdrop stays, or comes back.

    So the backdrop is trusted only once it is *firm*: seen to stand still, or to go back and forth.
    """

    def __init__(self, grid_shape: tuple[int, int]) -> None:
        self._busy = np.zeros(grid_shape, np.float32)
        self._observed_ticks = 0
        self._firm = False
        self._crowd_ticks = 0
        """While this lasts the backdrop is not followed, so that the crowd averages out of it."""
        self._doubtful_ticks = 0
        self._usual_match = 0.0
        self._idle_ticks = 0

    def restart(self, halved: Picture) -> None:
        """From this picture, which may show anything."""
        self._backdrop = Backdrop(detail_of(halved), self._busy)
        self._pose = AT_HOME
        self._creep, self._path = np.zeros(4, np.float32), 0.0

    def camera_motion(self, halved: Picture, changed_cells: int, sweeping: bool) -> Shift:
        """While the camera is `sweeping`, each picture is compared with the last alone."""
        self._idle_ticks = self._idle_ticks + 1 if changed_cells == 0 and self._firm else 0
        if self._idle_ticks % IDLE_STRIDE_TICKS:
            return Shift()
        detail = detail_of(halved)
        fit = still = self._backdrop.fit_at(detail, self._pose)
        young = self._backdrop.ticks == 1
        self._crowd_ticks = max(self._crowd_ticks - 1, 0)
        surprise = float(np.abs(still.step - self._creep * self._firm).max())
        disturbed = still.match < DISTURBED_OF_USUAL * self._usual_match
        threshold = MIN_STEP_PIXELS + STEP_NOISE_PIXELS / (self._backdrop.share + 1e-3)
        if (disturbed or young or surprise > threshold) and not self._crowd_ticks:
            fit = self._backdrop.best_fit(
                detail, still, 1 if young else DISTURBED_OF_USUAL * self._usual_match
            )
        step = corner_shifts(fit.pose, detail.shape) - corner_shifts(self._pose, detail.shape)
        moved = float(np.abs(step).max()) > threshold
        lost = self._firm and fit.match < LOST_OF_USUAL * self._usual_match * (0.7 if young else 1)
        self._doubtful_ticks = self._doubtful_ticks + (fit.match < RIGID_MATCH) if lost or sweeping else 0
        self._firm &= self._doubtful_ticks < MAX_DOUBTFUL_TICKS
        if lost:
            self.restart(halved)
            return Shift(lost=True)
        self._firm |= young and not self._crowd_ticks and fit.match >= RIGID_MATCH
        if not moved:
            self._note_stillness(still)
            return Shift()
        shift = Shift(_between(self._pose, fit.pose)) if self._firm else Shift()
        self._note_motion(fit, step.mean(axis=0))
        away = float(np.abs(corner_shifts(fit.pose, detail.shape)).max())
        if sweeping or away > FAR_FROM_HOME_PIXELS * (1 if shift.transform is not None else 0.5):
            self._crowd_ticks = CROWD_PATIENCE_TICKS * (shift.transform is None)
            self.restart(halved)
        return shift

    def observe(self, people: Particles) -> None:
        """Notes what moved once the camera's motion was taken out."""
        self._observed_ticks += 1
        cv2.accumulateWeighted(people.mask(), self._busy, 1 / min(self._observed_ticks, BUSY_MEMORY_TICKS))

    def _note_stillness(self, fit: Fit) -> None:
        self._note(fit, fit.step)
        if np.abs(self._creep).max() > CROWD_CREEP_PIXELS or self._usual_match < FIRM_MATCH * 0.8:
            self._firm = False

    def _note_motion(self, fit: Fit, step: Floats) -> None:
        self._pose = fit.pose
        self._note(fit, np.append(step, (0, 0)) * (not self._firm))

    def _note(self, fit: Fit, step: Floats) -> None:
        rate = max(USUAL_RATE, 1 / self._backdrop.ticks)
        self._usual_match += rate * (min(fit.match, 1) - self._usual_match)
        self._creep += rate * (step - self._creep)
        self._path += rate * (float(np.abs(step).max()) - self._path)
        self._backdrop.learn(fit.detail)
        if (
            not self._firm
            and self._backdrop.ticks > FIRM_AFTER_TICKS
            and self._usual_match >= FIRM_MATCH
            and self._backdrop.share >= FIRM_SHARE
        ):
            self._firm = bool(np.abs(self._creep).max() < FIRM_CREEP_PIXELS + FIRM_SHARE_OF_PATH * self._path)


def _between(before: Floats, now: Floats) -> Floats:
    """(2, 3), in pixels of the whole picture, from two poses on the halved one."""
    double = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
    return np.asarray((double @ now @ np.linalg.inv(double @ before))[:2], np.float32)


def align(previous: Picture, current: Picture, transform: Floats) -> Picture:
    """The previous picture as the camera would see it now. What it did not cover is taken as unchanged."""
    size = (current.shape[1], current.shape[0])
    flags = cv2.INTER_CUBIC
    aligned = cv2.warpAffine(previous, transform, size, current.copy(), flags, cv2.BORDER_TRANSPARENT)
    return np.asarray(aligned, np.uint8)
