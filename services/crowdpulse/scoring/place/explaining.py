"""Says in plain words what the place scorer found, and where."""

import cv2
import numpy as np

from crowdpulse.motion.records import FAST, Motion
from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.place.speed import BODY_FILL, Patches
from crowdpulse.scoring.regions import regions_around
from crowdpulse.stage.interface import Floats, Mask
from crowdpulse.v1.decision_pb2 import KIND_COUNTERFLOW, KIND_FAST_MOVER, KIND_SURGE

# With less than this, what is fast is named a fast mover, not a surge.
SURGE_SHARE = 0.25
SURGE_BODIES = 3
SURGE_PEOPLE = 8.0  # in one mass: a bicycle and its shadow cover as much as four
BODY_PEOPLE = 0.5


def too_fast(motion: Motion, patches: Patches, movers: Floats, score: float) -> Finding:
    """`movers` places a fast mover; it is 0 where those are switched off."""
    fast = patches.speed > FAST
    bodily_speed = patches.speed * np.minimum(patches.fill / BODY_FILL, 1)
    share = motion.people @ fast / motion.people.sum()
    if share >= SURGE_SHARE and _several(motion, bodily_speed > FAST):
        times = np.average(patches.speed, weights=motion.people * fast)
        reason = f"{share:.0%} of the crowd is moving {times:.1f}x faster than usual"
        return Finding(score, KIND_SURGE, reason, _regions(motion, bodily_speed, score))
    strangeness = movers if movers.max() > 1 else bodily_speed
    reason = f"something is moving {patches.speed[strangeness.argmax()]:.1f}x faster than is usual there"
    return Finding(score, KIND_FAST_MOVER, reason, _regions(motion, strangeness, score))


def counterflow(motion: Motion, against: Floats, score: float) -> Finding:
    reason = f"{np.average(against, weights=motion.people):.0%} of the crowd is moving against the usual flow"
    return Finding(score, KIND_COUNTERFLOW, reason, _regions(motion, against, score))


def _several(motion: Motion, fast: Mask) -> bool:
    """Whether what is fast is several separate bodies, or too much to be one."""
    runners, people = motion.particles.select(fast), motion.people[fast]
    bodies = cv2.connectedComponents(runners.mask())[1][runners.rows, runners.cols]
    sizes = np.bincount(bodies, people)
    # Beside a cyclist, two brisk walkers are no crowd: most of what is fast must lie outside the largest body.
    separate = np.sum(sizes >= BODY_PEOPLE) >= SURGE_BODIES and sizes.max() < people.sum() / 2
    return bool(separate or people.sum() >= SURGE_PEOPLE)


def _regions(motion: Motion, strangeness: Floats, score: float) -> Floats:
    particles = motion.particles
    return regions_around(particles.grid_shape, particles.rows, particles.cols, strangeness, score)
