"""Follows particles from tick to tick, and keeps only motion that lasts. Rain, sparkle and a jolt do not."""

import cv2
import numpy as np

from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats

NEIGHBOURHOOD_CELLS = (3, 3)
MIN_COSINE = 0.5  # nobody turns by more than 60° in a tenth of a second
MAX_SPEEDING_UP = 2.0  # nor do they gain more speed than this, and a sudden step
SUDDEN_CELLS_PER_SECOND = 6.0
NEWCOMER_SAY = 0.1  # in how its neighbourhood has moved: a leg starts anew at every stride
OLDER_SAY = 0.05  # so that a walker outlasts one poor tick
WARY_STEPS = 2.3
"""In clutter, two streaks or edges often line up by chance, so a particle must have come this many of its steps."""


class Persistence:
    def __init__(self) -> None:
        self._field: Floats | None = None
        """(rows * cols, 5): local sums of velocity (2), of the way come so far (2), and of their weights."""

    def forget(self) -> None:
        self._field = None

    def lasting(self, particles: Particles, elapsed_seconds: float, wary: bool) -> tuple[Particles, Floats]:
        """The particles that come from a spot already moving their way, and how far each has come, in cells."""
        velocity = particles.velocity
        way = step = velocity * np.float32(elapsed_seconds)
        lasts = np.zeros(len(particles), np.bool_)
        if self._field is not None:
            across, down = np.rint(step).astype(np.intp).T
            origins = (particles.rows - down, particles.cols - across)
            before = self._field.take(np.ravel_multi_index(origins, particles.grid_shape, "clip"), 0)
            before = before[:, :4] / np.maximum(before[:, 4:], np.float32(1e-3))
            agreement = before[:, 0] * velocity[:, 0] + before[:, 1] * velocity[:, 1]
            earlier_speed = np.hypot(before[:, 0], before[:, 1])
            lasts = agreement > MIN_COSINE * earlier_speed * particles.speed
            lasts &= particles.speed < MAX_SPEEDING_UP * earlier_speed + SUDDEN_CELLS_PER_SECOND
            way = step + before[:, 2:] * lasts[:, None]
        say = np.where(lasts, np.float32(1), np.float32(NEWCOMER_SAY))[:, None]
        field = np.zeros((*particles.grid_shape, 5), np.float32)
        field[particles.rows, particles.cols] = np.concatenate([velocity * say, way * say, say], axis=1)
        latest = np.asarray(cv2.blur(field, NEIGHBOURHOOD_CELLS), np.float32).reshape(-1, 5)
        self._field = latest if self._field is None else cv2.scaleAdd(self._latest, OLDER_SAY, latest)
        self._latest = latest
        travel = np.hypot(way[:, 0], way[:, 1])
        if wary:
            lasts &= travel >= WARY_STEPS * elapsed_seconds * particles.speed
        return particles.select(lasts), travel[lasts]
