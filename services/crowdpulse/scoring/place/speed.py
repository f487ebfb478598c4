"""How much of the crowd is too fast, and the fastest thing in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.motion.records import FAST, Motion
from crowdpulse.stage.interface import Floats

MAX_EXCESS = 2.0  # so that one very fast thing cannot pass for a crowd
CALM_PEOPLE = 4.0
"""Every crowd is padded with this many calm people, so that two who hurry are no surge."""

PATCH_BODY_HEIGHTS = 0.6
MIN_PATCH_CELLS = 4  # flow spreads any speck over three
BODY_FILL = 0.45  # a patch with fewer particles than this is a limb or a speck, and counts for less
MOVER_FILL = 0.7  # more is asked of one thing that is to raise an alarm by itself
MOVER_DEVIATIONS = 0.75
TOP_SPEED = 5.0  # so that a speck cannot make up in speed what it lacks in size
MIN_STEPS = 2.4  # two streaks of rain can line up by chance, but seldom three


@dataclass(frozen=True, slots=True)
class Patches:
    """A torso-sized square around each particle. Speeds are in multiples of the usual, and all are (n,)."""

    speed: Floats
    """Of its mean velocity, in which a swinging leg counts for little."""
    deviation: Floats
    fill: Floats
    """The share of it that moves; less at the edge of the picture, where a leg may be all that shows."""


def patches_of(motion: Motion) -> Patches:
    particles, velocity = motion.particles, motion.relative_velocity
    moments = np.concatenate([velocity, np.einsum("ij,ij->i", velocity, velocity)[:, None]], axis=1)
    integral = cv2.integral(particles.spread(moments), sdepth=cv2.CV_32F)
    side = np.maximum(np.rint(motion.body_height * PATCH_BODY_HEIGHTS), MIN_PATCH_CELLS).astype(np.intp)
    top, left = np.maximum(particles.rows - side // 2, 0), np.maximum(particles.cols - side // 2, 0)
    bottom, right = np.minimum(top + side, particles.grid_rows), np.minimum(left + side, particles.grid_cols)
    sums = integral[bottom, right] - integral[top, right] - integral[bottom, left] + integral[top, left]
    count = sums[:, 3]
    speed = np.hypot(sums[:, 0], sums[:, 1]) / count
    deviation = np.sqrt(np.maximum(sums[:, 2] / count - speed**2, 0))
    return Patches(speed, deviation, np.asarray(count / side**2 * motion.inside, np.float32))


def crowd_excess(patches: Patches, people: Floats) -> float:
    """The mean speed beyond FAST, per person."""
    excess = np.minimum(np.maximum(patches.speed - FAST, 0), MAX_EXCESS) * np.minimum(
        patches.fill / BODY_FILL, 1
    )
    return float(people @ excess / (people.sum() + CALM_PEOPLE))


def mover_speeds(patches: Patches, motion: Motion) -> Floats:
    """(n,): the speed that most of each patch reaches. A bicycle moves as one piece, and a walker's legs do not."""
    steady = np.maximum(np.minimum(patches.speed, TOP_SPEED) - MOVER_DEVIATIONS * patches.deviation, 0)
    followed = motion.travel * motion.body_height >= MIN_STEPS * motion.particles.speed * motion.span_seconds
    return np.asarray(steady * np.minimum(patches.fill / MOVER_FILL, 1) * followed, np.float32)
