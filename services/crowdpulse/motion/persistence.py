"""Follows particles from tick to tick, and keeps only motion that lasts. Rain, sparkle and a jolt do not."""

import cv2
import numpy as np

from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats, Mask

NEIGHBOURHOOD_CELLS = (3, 3)
MIN_COSINE = 0.5  # nobody turns by more than 60° in a tenth of a second
MAX_SPEEDING_UP = 2.0  # nor do they gain more speed than this, and a sudden step
SUDDEN_CELLS_PER_SECOND_SQUARED = 60.0
NEWCOMER_SAY = 0.1  # in how its neighbourhood has moved: a leg starts anew at every stride
OLDER_SAY = 0.05  # of the tick before last, so that a walker outlasts one poor tick

# In clutter, two streaks or edges often line up by chance. So more is asked of each particle.
WARY_STEPS = 2.3
WARY_COMPANY = 8
COMPANY_CELLS = (5, 5)
WARY_FROM_STEP_CELLS = 0.6


class Persistence:
    def __init__(self) -> None:
        self._fields: list[Floats] = []
        """Newest first, each (rows * cols, 5): local sums of velocity (2), the way come so far (2), and weight."""

    def forget(self) -> None:
        self._fields = []

    def lasting(self, particles: Particles, elapsed_seconds: float, wary: bool) -> tuple[Particles, Floats]:
        """The particles that come from a spot already moving their way, and how far each has come, in cells."""
        velocity, step = particles.velocity, particles.velocity * np.float32(elapsed_seconds)
        before = self._at_origins(particles, step, self._fields[:1] if wary else self._fields)
        agreement = before[:, 0] * velocity[:, 0] + before[:, 1] * velocity[:, 1]
        earlier_speed = np.hypot(before[:, 0], before[:, 1])
        lasts = agreement > MIN_COSINE * earlier_speed * particles.speed
        lasts &= (
            particles.speed
            < MAX_SPEEDING_UP * earlier_speed + SUDDEN_CELLS_PER_SECOND_SQUARED * elapsed_seconds
        )
        way = step + before[:, 2:] * lasts[:, None]
        self._remember(particles, way, lasts)
        travel = np.hypot(way[:, 0], way[:, 1])
        if wary:
            step_cells = elapsed_seconds * particles.speed
            lasts &= travel >= WARY_STEPS * step_cells
            lasts &= _in_company(particles, lasts & (step_cells >= WARY_FROM_STEP_CELLS / 2)) | (
                step_cells < WARY_FROM_STEP_CELLS
            )
        return particles.select(lasts), travel[lasts]

    @staticmethod
    def _at_origins(particles: Particles, step: Floats, fields: list[Floats]) -> Floats:
        """(n, 4), the mean velocity and way where each particle came from."""
        across, down = np.rint(step).astype(np.intp).T
        origins = np.ravel_multi_index(
            (particles.rows - down, particles.cols - across), particles.grid_shape, "clip"
        )
        sums = np.zeros((len(particles), 5), np.float32)
        for say, field in zip((1, OLDER_SAY), fields, strict=False):
            sums += np.float32(say) * field.take(origins, 0)
        return np.asarray(sums[:, :4] / np.maximum(sums[:, 4:], np.float32(1e-3)), np.float32)

    def _remember(self, particles: Particles, way: Floats, lasts: Mask) -> None:
        say = np.where(lasts, np.float32(1), np.float32(NEWCOMER_SAY))[:, None]
        field = np.zeros((*particles.grid_shape, 5), np.float32)
        field[particles.rows, particles.cols] = np.concatenate(
            [particles.velocity * say, way * say, say], axis=1
        )
        latest = np.asarray(cv2.blur(field, NEIGHBOURHOOD_CELLS), np.float32).reshape(-1, 5)
        self._fields = [latest, *self._fields[:1]]


def _in_company(particles: Particles, chosen: Mask) -> Mask:
    """(n,), whether enough of the chosen lie around each particle to make part of a body."""
    around = cv2.boxFilter(particles.select(chosen).mask(), -1, COMPANY_CELLS, normalize=False)
    return np.asarray(around[particles.rows, particles.cols] >= WARY_COMPANY)
