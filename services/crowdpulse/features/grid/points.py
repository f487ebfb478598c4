"""One tick's motion as a cloud of weighted points."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from crowdpulse.features.grid.settings import GridSettings
from crowdpulse.motion.records import DIRECTIONS, Motion, direction_sector
from crowdpulse.stage.interface import Floats, Indices

X, Y, HEIGHT, BIN, WEIGHT, PEOPLE, FLOW = range(7)
"""The rows of a cloud, (7, n). Place and body height are in cells. The last three are what a point stands for:
particles, people, and people times their speed in multiples of the usual."""
NO_POINTS = np.empty((FLOW + 1, 0), np.float32)

STILL_BIN = DIRECTIONS
BINS = DIRECTIONS + 1
MAX_RELATIVE_SPEED = 3.0  # so that one bicycle does not outweigh a crowd
GOLDEN_RATIO = (1 + 5**0.5) / 2


@cache
def _sample_fractions(count: int) -> NDArray[np.float64]:
    """One from each equal part of [0, 1). Even steps would pick whole columns of a crowd that fills the picture."""
    parts = np.arange(count)
    return (parts + parts * GOLDEN_RATIO % 1) / count


def _sample(total: int, most: int | None) -> Indices | slice:
    if most is None or total <= most:
        return slice(None)
    return (_sample_fractions(most) * total).astype(np.intp)


def cloud_of(motion: Motion, settings: GridSettings) -> Floats:
    particles = motion.particles
    if not len(particles):
        return NO_POINTS
    taken = _sample(len(particles), settings.sample_particles)
    across, down = particles.velocity[:, 0][taken], particles.velocity[:, 1][taken]
    speed, height = np.hypot(across, down), motion.body_height[taken]
    stands_for = len(particles) / len(speed)
    cloud = np.empty((FLOW + 1, len(speed)), np.float32)
    cloud[X], cloud[Y], cloud[HEIGHT] = particles.cols[taken], particles.rows[taken], height
    cloud[BIN] = direction_sector(np.array([across, down * settings.stretch_down]).T)
    if settings.still_heights_per_second:
        cloud[BIN][speed < settings.still_heights_per_second * height] = STILL_BIN
    cloud[WEIGHT], cloud[PEOPLE] = stands_for, motion.people[taken] * stands_for
    cloud[FLOW] = cloud[PEOPLE] * np.minimum(speed / motion.usual_speed[taken], MAX_RELATIVE_SPEED)
    return cloud
