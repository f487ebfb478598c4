import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.features.hosf import SETTINGS, Descriptors, HosfExtractor, force_kernel, social_force
from crowdpulse.motion.records import Motion, Observation, Particles, direction_sector
from crowdpulse.scoring.hosf.scorer import NOISY_Z, suppress_noise
from crowdpulse.stage.interface import StageSettings

seeds = given(st.integers(0, 2**32))
quick = settings(max_examples=20, deadline=None, derandomize=True)


def scatter(seed, times=1.0):
    random = np.random.default_rng(seed)
    rows, cols = np.nonzero(random.random((9, 11)) < 0.5)
    return Particles(9, 11, rows, cols, times * random.normal(size=(len(rows), 2)).astype(np.float32))


def observed(particles):
    ones = np.ones(len(particles), np.float32)
    return Observation(Motion(0, 0.1, particles, ones, ones, True, np.ones(9, np.float32), ones), {})


def describe(particles, preset):
    return HosfExtractor(StageSettings(preset, ("hosf",), 10)).extract(observed(particles))


@quick
@seeds
def test_the_convolutions_equal_the_papers_sum_over_neighbours(seed):
    particles, kernel = scatter(seed), force_kernel(2)
    expected = np.zeros_like(particles.velocity)
    for i, j in np.ndindex(len(particles), len(particles)):
        down, across = particles.rows[j] - particles.rows[i], particles.cols[j] - particles.cols[i]
        if max(abs(down), abs(across)) <= 2:
            expected[i] += kernel[down + 2, across + 2] * (particles.velocity[j] - particles.velocity[i])
    assert social_force(particles, particles.velocity, kernel) == pytest.approx(expected, abs=1e-5)


@quick
@seeds
@pytest.mark.parametrize("preset", ["paper", "default"])
def test_a_descriptor_is_the_histograms_of_eight_sub_cuboids(preset, seed):
    known = SETTINGS[preset]
    ticks = [scatter(seed + tick) for tick in range(2 * known.half_ticks)]
    ticks[0] = Particles.none(9, 11)
    extractor = HosfExtractor(StageSettings(preset, ("hosf",), 10))
    *_, found = (extractor.extract(observed(particles)) for particles in ticks)
    expected = np.zeros((len(found["rows"]), 2, 2, 2, 8))
    for tick, particles in enumerate(ticks):
        force = social_force(particles, particles.velocity, force_kernel(known.force_radius))
        for row, col, sector, pull in zip(
            particles.rows, particles.cols, direction_sector(force), force, strict=True
        ):
            down, across = (np.array([row - found["rows"], col - found["cols"]]) // known.half_side) + 1
            near = np.isin(down, (0, 1)) & np.isin(across, (0, 1))
            expected[near, tick // known.half_ticks, down[near], across[near], sector] += np.hypot(*pull)
    expected = expected.reshape(-1, 64)
    if known.unit_length:
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert len(expected)
    assert found["values"] == pytest.approx(expected, abs=1e-4)


@quick
@seeds
@pytest.mark.parametrize("stride", [1, 2])
def test_a_high_z_gives_way_to_the_median_around_it(stride, seed):
    particles = scatter(seed)
    rows, cols, z = particles.rows, particles.cols, particles.speed
    expected = [
        np.median(z[(abs(rows - row) <= 1) & (abs(cols - col) <= 1)]) if own >= NOISY_Z else own
        for row, col, own in zip(rows, cols, z, strict=True)
    ]
    descriptors = Descriptors(rows * stride, cols * stride, np.empty(0))
    assert suppress_noise(z, descriptors, 10 * stride + 1, stride) == pytest.approx(expected)


def test_sectors_go_round_from_the_right():
    angles = np.radians([0, 22, 23, 90, 180, -158, -90, -23, -22])
    assert direction_sector(np.stack([np.cos(angles), np.sin(angles)], 1)).tolist() == [
        0,
        0,
        1,
        2,
        4,
        4,
        6,
        7,
        0,
    ]


@pytest.mark.parametrize(("preset", "growth"), [("paper", 1), ("default", 3)])
def test_only_the_default_keeps_speed(preset, growth):
    slow, fast = (describe(scatter(1, times), preset)["values"] for times in (1, 3))
    assert slow.shape[1] == 64
    assert fast == pytest.approx(growth * slow, abs=1e-4)


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_no_particles_give_no_descriptors(preset):
    assert describe(Particles.none(9, 11), preset) == {}
