import numpy as np
import pytest

from crowdpulse.motion.common_motion import CommonMotion
from crowdpulse.motion.jolts import Jolts
from crowdpulse.motion.records import FAST, Particles

GRID = (60, 80)
PEOPLE, GROUND = 1000, 1000
WALK = np.float32([6, 0])


def seen(random, walk, shake):
    """A one-way crowd, and which particles are people. Ground shows only while the camera moves."""
    count = PEOPLE + GROUND * bool(np.any(shake))
    rows, cols = np.divmod(np.sort(random.choice(GRID[0] * GRID[1], count, replace=False)), GRID[1])
    people = random.permutation(count) < PEOPLE
    velocity = people[:, None] * (walk + random.normal(0, 1, (count, 2))) + shake
    return Particles(*GRID, rows, cols, velocity.astype(np.float32)), people


def paces(seed, walks, shakes):
    """Of the people, after steadying, in multiples of a walk."""
    random = np.random.default_rng(seed)
    jolts = Jolts(CommonMotion.of(seen(random, WALK, 0)[0]))
    for walk, shake in zip(walks, shakes, strict=True):
        particles, people = seen(random, walk, shake)
        jolts.update(CommonMotion.of(particles), 0.1, in_place=not np.any(shake))
        yield jolts.steadied(particles.select(people)).speed.sum() / PEOPLE / WALK[0], jolts.jolted


def swings(seed, ticks):
    return np.random.default_rng(seed).normal(0, 2, (ticks, 2)) + np.outer((-1) ** np.arange(ticks), [7, 3])


@pytest.mark.parametrize("seed", range(5))
def test_shaken_ground_does_not_make_walkers_fast(seed):
    pace, jolted = np.array(list(paces(seed, [WALK] * 20, swings(seed, 20)))).T
    assert jolted[1:].all()
    assert pace[3:].max() < FAST


@pytest.mark.parametrize("seed", range(5))
def test_runners_stay_fast_in_shake(seed):
    walks = [WALK] * 10 + [3 * WALK] * 10
    *_, (pace, _) = paces(seed, walks, swings(seed, 20))
    assert pace > 2


def test_a_gentle_swing_is_shake_if_the_ground_moves_too():
    ((_, jolted),) = paces(0, [WALK], [np.float32([5.5, 0])])
    assert jolted


def test_a_steady_camera_changes_no_speed():
    pace, jolted = np.array(list(paces(0, [WALK, 2 * WALK, 3 * WALK], [0] * 3))).T
    assert not jolted.any()
    assert pace == pytest.approx([1, 2, 3], abs=0.05)


def test_the_common_motion_is_the_one_given():
    rows, cols = np.indices(GRID).reshape(2, -1)
    places = (cols - 40 + 1j * (rows - 30)) / 50
    moves = (2 - 1j) + (3 + 0.5j) * places
    particles = Particles(*GRID, rows, cols, np.column_stack([moves.real, moves.imag]).astype(np.float32))
    common = CommonMotion.of(particles)
    assert [*common.velocity, common.spread] == pytest.approx([2, -1, 3, 0.5, 0], abs=1e-3)
    assert CommonMotion.of(particles.select(rows < 5)) is None
