"""Paths that the trackers find in simulated crowds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crowdpulse.evaluation.progress import Progress
from crowdpulse.simulation import Behaviour, Incident, Scenario, simulate
from crowdpulse.training.paths.following import Shot, Variant, follow
from crowdpulse.training.paths.samples import Samples
from crowdpulse.training.paths.truth import Headings, Truth

Life = Sequence[Behaviour]
FLOWS = (Behaviour.TWO_WAY, Behaviour.ONE_WAY)
ALL_LIFE = (Behaviour.MILLING, *FLOWS)
INCIDENTS = (Behaviour.SURGE, Behaviour.CYCLIST, Behaviour.EXPLOSION, Behaviour.CYCLIST, Behaviour.IMPLOSION)
"""Not the wrong way: nothing in a path's features says which way is right."""

LEARN_SECONDS, CALM_SECONDS, INCIDENT_SECONDS = 6.0, 2.0, 5.0
PEOPLE = (6, 25)
PACE_METRES_PER_SECOND = (1.1, 3.0)
"""A quicker crowd, played slower, looks ordinary. Its runners and cyclists then stand out by less."""
SEEN_PACE_METRES_PER_SECOND = (0.5, 1.5)
FASTEST_WALK = 1.4
"""Times the crowd's pace. Slower than this, one who takes part in an incident has an ordinary path."""


@dataclass(frozen=True)
class Clip:
    scenario: Scenario
    pace_metres_per_second: float
    slowed: float
    """Seconds on the screen for each second simulated."""


def clips(seed: int, count: int, rates: Sequence[float], life: Life = ALL_LIFE) -> list[Clip]:
    """Each has a camera, a crowd and an incident of its own, and one of the tick rates."""
    rng = np.random.default_rng(seed)
    drawn = []
    for number in range(count):
        pace = rng.uniform(*PACE_METRES_PER_SECOND)
        slowed = pace / rng.uniform(*SEEN_PACE_METRES_PER_SECOND)
        start, duration = (LEARN_SECONDS + CALM_SECONDS) / slowed, INCIDENT_SECONDS / slowed
        scenario = Scenario(
            seed=int(rng.integers(2**31)),
            seconds=start + duration,
            fps=float(rng.choice(rates)) * slowed,
            normal=life[number % len(life)],
            incidents=(Incident(INCIDENTS[number % len(INCIDENTS)], start, duration),),
            people=int(rng.integers(*PEOPLE)),
            pace_metres_per_second=pace,
            colour=False,
        )
        drawn.append(Clip(scenario, pace, slowed))
    return drawn


def shots(clip: Clip) -> Iterator[Shot]:
    headings, size = Headings(), np.tile(clip.scenario.size, 2)
    for frame in simulate(clip.scenario):
        time_seconds, true = frame.time_seconds * clip.slowed, frame.truth
        boxes = np.hstack([true.boxes[:, :2], true.boxes[:, 2:] - true.boxes[:, :2]]).astype(np.float32)
        direction = headings.update(time_seconds, true.ids, true.heads.astype(np.float32), boxes[:, 3])
        abnormal = true.abnormal & (
            np.hypot(*true.velocity_metres.T) > FASTEST_WALK * clip.pace_metres_per_second
        )
        truth = Truth(true.ids, (boxes / size).astype(np.float32), direction, abnormal)
        learning = time_seconds < LEARN_SECONDS
        yield Shot(time_seconds, frame.picture, learning, None if learning else truth)


def samples(
    chosen: Sequence[Clip], variants: Mapping[str, Variant], progress: Progress
) -> dict[str, Samples]:
    cameras = []
    for number, clip in enumerate(chosen):
        progress("Following simulated crowds", number / len(chosen))
        cameras.append(follow(shots(clip), LEARN_SECONDS, variants))
    return {name: Samples.on_people(camera[name] for camera in cameras) for name in variants}
