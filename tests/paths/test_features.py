import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.features.paths import MIN_STEPS, Paths, PathSettings, path_features, path_speed
from crowdpulse.motion.tracking.records import Tracks

RELATIVE, IN_PIXELS = PathSettings(8, relative=True), PathSettings(8, relative=False)
STEPS = st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=3, max_size=8)


def features(steps, settings, usual=2.0):
    padded = np.zeros((1, 3, settings.steps), np.float32)
    padded[0, :2, : len(steps)], padded[0, 2, : len(steps)] = np.transpose(steps), usual
    return path_features(padded[:, :2], padded[:, 2:], settings)[0]


def tracks(ids, step=(2, 0), span_seconds=0.1, in_sight=True):
    count = len(ids)
    steps = np.tile(np.float32(step), (count, 1))
    return Tracks(
        np.array(ids, int), steps * 0, steps, np.full(count, 20.0), np.full(count, in_sight), span_seconds
    )


@pytest.mark.parametrize(
    ("xs", "settings", "expected"),
    [
        ([2, 2, 2, 2], IN_PIXELS, [1, 0, 0, 1, 5, 2]),
        ([-4, -4, -4, -4], IN_PIXELS, [0, 1, 0, 2, 20, 2]),
        ([2, -2, 2, -2], IN_PIXELS, [0.5, 0.5, 0.75, 1, 1, 1]),
        ([2, 2, 2, 2], RELATIVE, [1, 0, 0, 1, 5 / 64, 2]),
        ([2, -2, 2, -2], RELATIVE, [0.5, 0.5, 0.75, 0, 1 / 64, 1]),
    ],
)
def test_features_worked_by_hand(xs, settings, expected):
    assert features([(x, 0) for x in xs], settings) == pytest.approx(expected + [0] * 6, abs=1e-6)
    assert features([(0, x) for x in xs], settings) == pytest.approx([0] * 6 + expected, abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(STEPS)
def test_variance_and_entropy_are_those_of_the_positions(steps):
    xs = np.cumsum(steps, axis=0)[:, 0]
    shares = np.unique(xs, return_counts=True)[1] / len(xs)
    assert features(steps, IN_PIXELS)[4:6] == pytest.approx([xs.var(), -shares @ np.log2(shares)], abs=1e-3)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(STEPS)
def test_relative_features_are_the_same_near_and_far(steps):
    assert features(np.multiply(steps, 4), RELATIVE, usual=8) == pytest.approx(features(steps, RELATIVE))


def test_each_track_keeps_its_own_path_as_others_come_and_go():
    paths = Paths(RELATIVE)
    assert paths.describe(tracks([]))["features"].shape == (0, 12)
    for _ in range(6):
        paths.describe(tracks([1, 2]))
    for _ in range(MIN_STEPS):
        assert paths.describe(tracks([2, 3], (6, 0)))["ids"].tolist() == [2]
    seen = paths.describe(tracks([2, 3], (6, 0)))
    assert path_speed(seen["features"]) == pytest.approx([2, 3])


def test_a_repeated_picture_adds_no_step_and_a_hidden_track_is_not_judged():
    paths = Paths(RELATIVE)
    for _ in range(5):
        before = paths.describe(tracks([1]))
    assert (
        paths.describe(tracks([1], (9, 9), span_seconds=0))["features"].tolist()
        == before["features"].tolist()
    )
    assert len(paths.describe(tracks([1], in_sight=False))["ids"]) == 0


def test_a_slow_cameras_path_forgets_as_soon_as_any_other():
    paths = Paths(PathSettings(10, relative=True, seconds=1.05))
    for step in [(4, 0)] * 10 + [(12, 0)] * 5:
        described = paths.describe(tracks([1], step, span_seconds=0.2))
    assert path_speed(described["features"]) == pytest.approx([3])
