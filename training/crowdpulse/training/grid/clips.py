"""Simulated clips of each pattern, from any camera."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from crowdpulse.simulation import Behaviour, Scenario, Trajectories, simulate
from crowdpulse.simulation.scenario import FLOWS, RADIAL
from crowdpulse.simulation.setting import log_uniform
from crowdpulse.training.grid.paths import Script
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.base import ArrayFrame

PATTERN_OF = {
    Behaviour.IMPLOSION: pb.PATTERN_IMPLOSION,
    Behaviour.EXPLOSION: pb.PATTERN_EXPLOSION,
    Behaviour.ONE_WAY: pb.PATTERN_ONE_WAY,
    Behaviour.TWO_WAY: pb.PATTERN_TWO_WAY,
    Behaviour.MILLING: pb.PATTERN_MIXED,
    Behaviour.STANDING: pb.PATTERN_STILL,
}
NAMES: dict[int, str] = {
    pattern: pb.Pattern.Name(pattern).removeprefix("PATTERN_").lower() for pattern in PATTERN_OF.values()
}
PAPER_BEHAVIOURS = (*RADIAL, *FLOWS)
BEHAVIOURS = (*PAPER_BEHAVIOURS, *PAPER_BEHAVIOURS, *[Behaviour.MILLING] * 4, Behaviour.STANDING)
"""Clips take these in turn. Milling gets the most, because by chance it comes close to every pattern."""

SCRIPTED_SHARE = 0.65
PEOPLE = {
    **dict.fromkeys(Behaviour, (10, 100)),
    Behaviour.ONE_WAY: (5, 120),
    Behaviour.TWO_WAY: (10, 180),
    Behaviour.MILLING: (3, 70),
}
PACKED_SHARE = 0.08
PACKED_PEOPLE = (80, 250)
GROUP_SHARE = 0.15
GROUP_PEOPLE = (8, 26)
GROUP_RADIUS_METRES = (2.0, 3.5)
GROUP_VIEW_RADII = 3
SHORT_SECONDS = 2.0  # a packed crowd is slow to draw, and a small one has soon passed or parted
RADIUS_METRES = (2.5, 10.0)
TILT_DEGREES = (18, 75)
MAX_PEOPLE_PER_SQUARE_RADIUS = 3.5


@dataclass(frozen=True)
class Clip:
    scenario: Scenario
    trajectories: Trajectories | None = None

    @property
    def pattern(self) -> int:
        return PATTERN_OF[self.scenario.normal]

    def frames(self) -> Iterator[ArrayFrame]:
        for frame in simulate(self.scenario, self.trajectories):
            yield ArrayFrame(frame.time_seconds, None, frame.picture)


def any_view(rng: Generator, behaviour: Behaviour, seconds: float, radius_metres: float) -> Scenario:
    """Under any position, size, tilt and rotation. The closest views cut off the edge of the crowd."""
    return Scenario(
        seed=int(rng.integers(2**31)),
        seconds=seconds,
        fps=10,
        normal=behaviour,
        tilt_degrees=rng.uniform(*TILT_DEGREES),
        centre=(rng.uniform(0.25, 0.75), rng.uniform(0.3, 0.75)),
        extent_metres=radius_metres * rng.uniform(0.4, 1.1),
        colour=False,
    )


def draw_clip(rng: Generator, behaviour: Behaviour, seconds: float) -> Clip:
    """A scripted crowd, or one of the simulator's own."""
    if behaviour != Behaviour.STANDING and rng.random() < GROUP_SHARE:
        return _draw_group(rng, behaviour, min(seconds, SHORT_SECONDS))
    radius_metres = log_uniform(rng, RADIUS_METRES)
    people = log_uniform(rng, PEOPLE[behaviour])
    people = round(min(people, MAX_PEOPLE_PER_SQUARE_RADIUS * radius_metres**2))
    view = any_view(rng, behaviour, seconds, radius_metres)
    if behaviour in (*FLOWS, Behaviour.MILLING) and rng.random() < PACKED_SHARE:
        return Clip(
            replace(
                view,
                people=round(log_uniform(rng, PACKED_PEOPLE)),
                seconds=min(seconds, SHORT_SECONDS),
                extent_metres=None,
            )
        )
    if behaviour != Behaviour.STANDING and rng.random() < SCRIPTED_SHARE:
        return Clip(view, Script(behaviour, people, radius_metres, seconds).paths(rng))
    return Clip(
        replace(view, people=people, extent_metres=None if behaviour not in RADIAL else radius_metres)
    )


def _draw_group(rng: Generator, behaviour: Behaviour, seconds: float) -> Clip:
    """A small crowd in a small part of the picture, as each of several groups is."""
    radius_metres = rng.uniform(*GROUP_RADIUS_METRES)
    view = any_view(rng, behaviour, seconds, GROUP_VIEW_RADII * radius_metres)
    return Clip(view, Script(behaviour, int(rng.integers(*GROUP_PEOPLE)), radius_metres, seconds).paths(rng))


def draw_clips(seed: int, count: int, behaviours: tuple[Behaviour, ...], seconds: float) -> Iterator[Clip]:
    for index in range(count):
        yield draw_clip(np.random.default_rng([seed, index]), behaviours[index % len(behaviours)], seconds)
