"""Staged scenes that the trained model is checked on. No training clip has two groups, or a change."""

from itertools import permutations

import numpy as np

from crowdpulse.simulation import Behaviour, Incident, Scenario
from crowdpulse.training.grid.clips import PAPER_BEHAVIOURS, Clip
from crowdpulse.training.grid.paths import STEP_SECONDS, Script, as_trajectories

PAIRS = list(permutations(PAPER_BEHAVIOURS, 2))
ROUTINES = list(
    permutations((Behaviour.MILLING, Behaviour.ONE_WAY, Behaviour.TWO_WAY, Behaviour.STANDING), 2)
)
CHANGE_SECONDS = 12.0  # just after a default stream has finished learning
PACKED_PEOPLE = 300


def _scenario(seed: int, seconds: float, **settings: object) -> Scenario:
    return Scenario(seed=seed, seconds=seconds, fps=10, colour=False, **settings)  # type: ignore[arg-type]


def two_groups(seed: int) -> Clip:
    """The seed's pair of PAIRS, left and right, 12 m from middle to middle."""
    rng, seconds = np.random.default_rng(seed), 1.6
    left, right = (
        Script(behaviour, int(rng.integers(10, 20)), 2.5, seconds).paths(rng).moved(x, 0, rng.uniform(0, 360))
        for behaviour, x in zip(PAIRS[seed % len(PAIRS)], (-6, 6), strict=True)
    )
    view = _scenario(seed, seconds, person_pixels=rng.uniform(18, 26), heading_degrees=rng.uniform(-20, 20))
    return Clip(view, left.beside(right))


def packed_flow(seed: int) -> Clip:
    return Clip(_scenario(seed, 2.0, normal=Behaviour.ONE_WAY, people=PACKED_PEOPLE))


def change_of_routine(seed: int) -> Clip:
    """The seed's pair of ROUTINES: the first, the second for 8 s, and the first again."""
    usual, other = ROUTINES[seed % len(ROUTINES)]
    return Clip(
        _scenario(seed, CHANGE_SECONDS + 13, normal=usual, incidents=(Incident(other, CHANGE_SECONDS, 8),))
    )


def walk_apart(seed: int, people: int, metres_per_second: float) -> Clip:
    """People stroll in circles, then all walk away from the middle; or towards it, if the speed is negative."""
    rng, seconds = np.random.default_rng(seed), CHANGE_SECONDS + 3
    times = np.arange(0, seconds + STEP_SECONDS, STEP_SECONDS)[:, None]
    hubs = 5 * np.sqrt(rng.random(people)) * np.exp(2j * np.pi * rng.random(people))
    turns = rng.choice([-1, 1], people) * rng.uniform(0.5, 0.7, people) * np.minimum(times, CHANGE_SECONDS)
    points = hubs + 2 * np.exp(1j * (rng.uniform(0, 2 * np.pi, people) + turns))
    nearest = np.minimum(np.abs(points), rng.uniform(0.3, 1.8, people))
    distance = np.maximum(np.abs(points) + metres_per_second * np.maximum(times - CHANGE_SECONDS, 0), nearest)
    return Clip(_scenario(seed, seconds, extent_metres=5), as_trajectories(np.sign(points) * distance))
