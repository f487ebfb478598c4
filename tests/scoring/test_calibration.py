import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.scoring.calibration import Calibration, Limits
from crowdpulse.scoring.hosf.codebook import Codebook
from crowdpulse.scoring.regions import regions_around
from crowdpulse.scoring.reservoir import Reservoir
from crowdpulse.scoring.smoothing import Majority, Mostly, Sustained

LIMITS = Limits(young_floor=2.0, mature_floor=1.0, peak_over_bulk=1.5)


def calibrated(*spells):
    calibration = Calibration(LIMITS)
    for value, seconds in spells:
        calibration.add(value, seconds)
    return calibration


def test_the_margin_starts_wide_and_narrows():
    levels = [calibrated((3, seconds)).alarm_level for seconds in (5, 60, 3600)]
    assert levels == sorted(levels, reverse=True)
    assert levels[-1] == pytest.approx(3 * 1.25, rel=0.02)


@pytest.mark.parametrize(("seconds", "floor"), [(0, 2.0), (30, 1.5), (1e6, 1.0)])
def test_a_calm_camera_keeps_a_floor(seconds, floor):
    assert calibrated((0.01, seconds)).alarm_level == pytest.approx(floor, rel=0.01)


def test_a_short_incident_is_not_learned():
    assert calibrated((1, 20), (9, 4)).alarm_level < 2


def test_what_happens_often_is_learned():
    assert calibrated((1, 500), (9, 40)).alarm_level > 9


def test_creep_is_bounded_once_settled():
    calibration = calibrated((1, 10))
    calibration.settle()
    for _ in range(100):
        calibration.add(0.99 * calibration.alarm_level, 600)
        calibration.settle()
    assert calibration.alarm_level == pytest.approx(2.3)


@pytest.mark.parametrize(
    ("smoother", "values", "expected"),
    [
        (Majority(3), [5, 0, 5, 5, 0, 0], [0, 0, 5, 5, 5, 0]),
        (Sustained(2), [1, 1, 2, 1, 2, 1], [0, 1, 1, 1, 1, 1]),
        (Sustained(3), [1, 1, 3, 3, 1], [0, 0, 1, 1, 1]),
        (Sustained(2), [4, 4, 0, 0], [0, 4, 2, 1]),
    ],
)
def test_smoothing(smoother, values, expected):
    assert [smoother.update(value) for value in values] == expected


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_a_level_held_for_most_of_a_window_counts_at_any_rate(fps):
    mostly = Mostly(2.0)
    values = [9] * (fps * 4 // 5) + [0] * 3 * fps + [2] * 2 * fps + [0] * 2 * fps
    held = [mostly.update(value, 1 / fps) for value in values]
    assert set(held) == {0, 2}
    assert held.index(2) / fps == pytest.approx(4.8, abs=0.21)
    assert held.count(2) / fps == pytest.approx(2, abs=0.21)


def test_a_slow_tick_may_grow_but_not_leap():
    held = Sustained(2)
    assert [held.update(value, growth=1.5) for value in (2, 2.5, 9)] == [0, 2.5, 3.75]


def test_a_reservoir_samples_early_and_late_alike():
    reservoir = Reservoir(400, 1)
    for hour in range(200):
        reservoir.add(np.full((50, 1), hour, np.float32))
    assert len(reservoir) == 400
    assert np.mean(reservoir.rows < 100) == pytest.approx(0.5, abs=0.08)


def test_a_codebook_finds_its_own_kind_usual():
    random = np.random.default_rng(0)
    seen, unseen = random.random((2, 800, 64), np.float32)
    codebook = Codebook.fit(seen)
    assert len(codebook.codewords) == 100
    assert np.array_equal(codebook.codewords, Codebook.fit(seen).codewords)
    assert codebook.z_scores(seen).mean() < 1
    assert codebook.z_scores(3 * unseen).mean() > 5 * codebook.z_scores(unseen).mean()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.floats(0.5, 20))
def test_regions_are_ranked_and_the_first_holds_the_strangest_cell(seed, score):
    random = np.random.default_rng(seed)
    rows, cols = np.nonzero(random.random((30, 40)) < 0.05)
    strangeness = random.random(len(rows), np.float32)
    regions = regions_around((30, 40), rows, cols, strangeness, score)
    left, top, width, height, first_score = regions[0]
    assert first_score == pytest.approx(score, rel=1e-5)
    assert (np.diff(regions[:, 4]) <= 0).all()
    assert left < (cols[strangeness.argmax()] + 0.5) / 40 < left + width
    assert top < (rows[strangeness.argmax()] + 0.5) / 30 < top + height
