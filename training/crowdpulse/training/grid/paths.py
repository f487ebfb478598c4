"""Scripted paths for the patterns in their untidy forms, which the simulator's own crowds never take."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from crowdpulse.simulation import Behaviour, Trajectories
from crowdpulse.simulation.arrays import Floats, Points, pairs
from crowdpulse.simulation.scenario import FLOWS

STEP_SECONDS = 0.1
WALK_METRES_PER_SECOND = (0.5, 1.6)
JAM_METRES_PER_SECOND = (0.25, 0.8)
JOSTLING_METRES_PER_SECOND = (0.7, 1.5)
KNOT_DENSITY = (0.7, 3.0)  # people per square metre
THRONG_PEOPLE = 20  # fewer than this, heading so loosely, cannot be told from milling
JOSTLING_SHARE = 0.6  # of throngs
RADIAL_METRES_PER_SECOND = (0.9, 3.5)
BOLT_METRES_PER_SECOND = (2.5, 4.0)
BOLT_SHARE = 0.3  # of explosions
MAX_BYSTANDER_SHARE = 0.3
HASTE = (0.75, 1.25)  # one person's pace over the crowd's
MAX_WEAVE_RADIANS = 0.7
WEAVE_SECONDS = (1.2, 3.0)
MILLING_METRES_PER_SECOND = (0.5, 1.5)
MILLING_BREADTH = (0.4, 1.0)  # of the ground that the crowd covers, over its length
MILLING_CIRCLE_SHARE = (0.3, 0.8)  # of the crowd's radius
LOOSE_SHARE = 0.65  # of throngs that walk apart
LOOSE_DENSITY = (0.8, 3.0)  # people per square metre
SPREAD_OVER_PACE = (0.5, 1.0)
MAX_WHEEL_OVER_PACE = 0.7
PARTY_PEOPLE = (1, 1, 2, 3)
PARTY_METRES = 0.8  # from its middle
STRAY_TURN_RADIANS_PER_SECOND = 0.5
PATTERN_TURN_RADIANS_PER_SECOND = 0.1

Walk = Callable[[Generator], Points]
"""Draws positions (steps, people)."""


def as_trajectories(points: Points) -> Trajectories:
    """From positions (steps, people), STEP_SECONDS apart."""
    steps, ids = np.indices(points.shape).reshape(2, -1)
    return Trajectories(steps * STEP_SECONDS, ids, pairs(points.ravel()))


@dataclass(frozen=True)
class Script:
    """One crowd about the origin. Flows run along the x axis."""

    behaviour: Behaviour
    people: int
    radius_metres: float
    seconds: float

    def paths(self, rng: Generator) -> Trajectories:
        """The crowd, and half the time a few bystanders who take no part."""
        walks: dict[Behaviour, Walk] = {
            Behaviour.EXPLOSION: self._way_out(rng),
            Behaviour.IMPLOSION: lambda rng: self._scatter(rng)[::-1],
            Behaviour.ONE_WAY: lambda rng: self._flow(rng, against_share=0),
            Behaviour.TWO_WAY: lambda rng: self._flow(rng, against_share=rng.uniform(0.3, 0.5)),
            Behaviour.MILLING: lambda rng: self._mill(rng, rng.uniform(*MILLING_METRES_PER_SECOND)),
        }
        bystanders = int(self.people * max(rng.uniform(-1, 1), 0) * MAX_BYSTANDER_SHARE)
        if self.behaviour in FLOWS:
            bystanders //= 2
        return as_trajectories(np.hstack([walks[self.behaviour](rng), self._stray(rng, bystanders)]))

    def _scatter(self, rng: Generator) -> Points:
        """From a disc or a ring, in all directions or most, and each well off the straight way out.

        A throng may start as a knot, in which people wheel and shoulder past each other.
        """
        arc = min(rng.uniform(0.6, 1.6), 1) * 2 * np.pi
        bearing = arc * (np.arange(self.people) + rng.normal(0, 0.7, self.people)) / self.people
        hollow = rng.choice([0.05, 0.8])
        distance = 0.6 * self.radius_metres * np.sqrt(rng.uniform(hollow, 1, self.people))
        heading = bearing + rng.normal(0, rng.uniform(0.1, 0.8), self.people)
        pace = np.exp(rng.uniform(*np.log(RADIAL_METRES_PER_SECOND)))
        if self.people >= THRONG_PEOPLE and rng.random() < JOSTLING_SHARE:
            distance = np.sqrt(rng.random(self.people) * self.people / (np.pi * rng.uniform(*KNOT_DENSITY)))
            heading = bearing + rng.normal(rng.uniform(-0.7, 0.7), rng.uniform(0.7, 1.4), self.people)
            pace = rng.uniform(*JOSTLING_METRES_PER_SECOND)
        start = distance * np.exp(1j * bearing)
        return self._walk(rng, start, pace * np.exp(1j * heading), PATTERN_TURN_RADIANS_PER_SECOND)

    def _way_out(self, rng: Generator) -> Walk:
        """Only an explosion may bolt or loosen: people who make for one spot all head roughly for it."""
        if self.behaviour != Behaviour.EXPLOSION:
            return self._scatter
        if rng.random() < BOLT_SHARE:
            return self._bolt
        return self._loosen if self.people >= THRONG_PEOPLE and rng.random() < LOOSE_SHARE else self._scatter

    def _bolt(self, rng: Generator) -> Points:
        """Runners who take any way out, and so cross each other's paths before they spread."""
        bearing = 2 * np.pi * rng.random(self.people)
        start = 0.5 * self.radius_metres * np.sqrt(rng.random(self.people)) * np.exp(1j * bearing)
        heading = bearing + rng.normal(0, rng.uniform(0.8, 1.5), self.people)
        velocity = rng.uniform(*BOLT_METRES_PER_SECOND) * np.exp(1j * heading)
        return self._walk(rng, start, velocity, PATTERN_TURN_RADIANS_PER_SECOND)

    def _flow(self, rng: Generator, against_share: float) -> Points:
        """Along a corridor; the two directions are mingled, or keep to their own sides."""
        way = np.where(np.arange(self.people) < against_share * self.people, -1, 1)
        across = rng.uniform(-1, 1, self.people)
        if against_share and rng.random() < 0.5:
            across = np.abs(across) * way * rng.choice([-1, 1])
        midway = self.radius_metres * (rng.uniform(-1, 1, self.people) + 1j * across * rng.uniform(0.1, 0.6))
        jammed = self.people >= 2 * THRONG_PEOPLE and rng.random() < JOSTLING_SHARE
        heading = rng.normal(0, rng.uniform(0.03, 0.45 if jammed else 0.2), self.people)
        pace = rng.uniform(*(JAM_METRES_PER_SECOND if jammed else WALK_METRES_PER_SECOND))
        velocity = pace * way * np.exp(1j * heading)
        return self._walk(
            rng, midway - velocity * self.seconds / 2, velocity, PATTERN_TURN_RADIANS_PER_SECOND / 2
        )

    def _mill(self, rng: Generator, metres_per_second: float) -> Points:
        """Alone or in parties, each round its own circle, so that the crowd as a whole neither grows nor shrinks."""
        party = np.arange(self.people) // rng.choice(PARTY_PEOPLE)
        hub, side = (_in_disc(rng, self.people) for _ in range(2))
        hub.imag *= rng.uniform(*MILLING_BREADTH)
        hub *= self.radius_metres
        spoke = self.radius_metres * rng.uniform(*MILLING_CIRCLE_SHARE, self.people)
        pace = metres_per_second * rng.uniform(*HASTE, self.people)
        turn = rng.choice([-1, 1], self.people) * pace / spoke
        points = hub + spoke * np.exp(1j * (rng.uniform(0, 2 * np.pi, self.people) + turn * self._times))
        return np.asarray(points[:, party] + PARTY_METRES * side)

    def _loosen(self, rng: Generator) -> Points:
        """A throng that spreads, and may wheel, while the people in it still go every way."""
        radius_metres = np.sqrt(self.people / (np.pi * rng.uniform(*LOOSE_DENSITY)))
        pace = rng.uniform(*MILLING_METRES_PER_SECOND)
        points = replace(self, radius_metres=radius_metres)._mill(rng, pace)
        drift = pace * complex(rng.uniform(*SPREAD_OVER_PACE), rng.uniform(-1, 1) * MAX_WHEEL_OVER_PACE)
        return np.asarray(points * (1 + self._times * drift / np.abs(points).mean()))

    def _stray(self, rng: Generator, people: int) -> Points:
        """Everyone their own way, spread evenly midway through."""
        middle = self.radius_metres * _in_disc(rng, people)
        velocity = rng.uniform(0.7, 1.5) * np.exp(2j * np.pi * rng.random(people))
        points = self._walk(rng, middle, velocity, STRAY_TURN_RADIANS_PER_SECOND)
        return np.asarray(points - points[len(points) // 2] + middle)

    def _walk(
        self, rng: Generator, start: Points, velocity: Points, turn_radians_per_second: float
    ) -> Points:
        """(steps, people): arcs, each at its own pace."""
        turn = np.exp(1j * self._times * rng.normal(0, turn_radians_per_second, len(start)))
        haste = rng.uniform(*HASTE, len(start))
        if len(start) >= THRONG_PEOPLE:
            turn *= self._weave(rng, len(start))
        return np.asarray(start + STEP_SECONDS * np.cumsum(velocity * haste * turn, axis=0))

    def _weave(self, rng: Generator, people: int) -> Points:
        """(steps, people): the turns by which people in a throng get round each other."""
        phase = 2 * np.pi * (self._times / rng.uniform(*WEAVE_SECONDS, people) + rng.random(people))
        return np.asarray(np.exp(1j * MAX_WEAVE_RADIANS * rng.random() ** 2 * np.sin(phase)))

    @property
    def _times(self) -> Floats:
        """(steps, 1), in seconds."""
        return STEP_SECONDS * np.arange(round(self.seconds / STEP_SECONDS) + 1.0)[:, None]


def _in_disc(rng: Generator, count: int) -> Points:
    return np.asarray(np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count)))
