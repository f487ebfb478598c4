from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from crowdpulse.features.grid import GridExtractor
from crowdpulse.features.grid.cells import dynamic_lines, histograms, static_lines
from crowdpulse.features.grid.groups import MAX_GROUPS, find_groups
from crowdpulse.features.grid.order import order
from crowdpulse.features.grid.points import BIN, NO_POINTS, PEOPLE, STILL_BIN, WEIGHT, X, cloud_of
from crowdpulse.features.grid.rows import BOX, DESCRIPTOR, OUTFLOW, descriptor_width
from crowdpulse.features.grid.settings import SETTINGS
from crowdpulse.features.grid.window import Window
from crowdpulse.v1 import decision_pb2 as pb
from tests.grid.clouds import COLS, ROWS, described, disc, observation, settings

PAPER, DEFAULT = SETTINGS["paper"], SETTINGS["default"]
quick = hypothesis_settings(derandomize=True, max_examples=60, deadline=None, database=None)
cells = st.builds(complex, st.integers(0, COLS - 1), st.integers(0, ROWS - 1))
velocities = st.complex_numbers(min_magnitude=0.01, max_magnitude=200)


def cloud(*crowds, grid=PAPER):
    return cloud_of(observation(*crowds).motion, grid)


@pytest.mark.parametrize(
    ("side", "quantiles"), [(3, [-0.4307, 0.4307]), (5, [-0.8416, -0.2533, 0.2533, 0.8416])]
)
def test_lines_lie_at_gaussian_quantiles(side, quantiles):
    points = cloud((np.array([10 + 20j, 30 + 24j]), np.array([4, 4], complex)))
    expected = [20 + 10 * np.array(quantiles), 22 + 2 * np.array(quantiles)]
    np.testing.assert_allclose(dynamic_lines(points, side), expected, atol=1e-3)


def test_static_lines_share_a_full_picture_evenly():
    everywhere = disc("right", radius=100)
    shares = histograms(cloud(everywhere), static_lines((ROWS, COLS), 5))
    np.testing.assert_allclose(shares.sum(axis=1), 1 / 25, atol=1e-3)


@pytest.mark.parametrize(
    ("degrees", "speed", "expected"),
    [
        (0, 4, 0),
        (-22, 4, 0),
        (23, 4, 1),
        (90, 4, 2),
        (180, 4, 4),
        (-179, 4, 4),
        (-90, 4, 6),
        (-45, 4, 7),
        (45, 0.1, STILL_BIN),
    ],
)
def test_direction_bins(degrees, speed, expected):
    one = np.array([5 + 5j]), np.array([speed * np.exp(1j * np.radians(degrees))])
    assert cloud(one)[BIN].tolist() == [expected]


@pytest.mark.parametrize("side", [3, 5, 7, 9, 11])
def test_only_the_dynamic_grid_is_the_same_wherever_the_crowd_is(side):
    def change(dynamic):
        grid = replace(PAPER, cells=side, dynamic=dynamic)
        here, there = (
            described(observation(disc("explosion", x, y)), grid=grid).arrays["rows"][0, DESCRIPTOR]
            for x, y in [(15, 15), (62, 44)]
        )
        assert len(here) == 10 * side**2
        return np.abs(here - there).sum()

    assert change(dynamic=True) < 1e-4
    assert change(dynamic=False) > 3


@pytest.mark.parametrize(
    ("heading", "outward", "one_way", "axis"),
    [
        ("explosion", 1, 0, 0),
        ("implosion", -1, 0, 0),
        ("right", 0, 1, 1),
        ("down", 0, 1, 1),
        ("both ways", 0, 0, 1),
    ],
)
@pytest.mark.parametrize("radius", [10, 25])
def test_measures_of_order(heading, outward, one_way, axis, radius):
    points = cloud(disc(heading, radius=radius))
    measures = order(histograms(points, dynamic_lines(points, 5)))
    assert (measures.outward, measures.heading, measures.axis) == pytest.approx(
        (outward, one_way, axis), abs=0.15
    )


def test_a_slow_flow_keeps_its_heading_however_tall_people_seem():
    motion = observation(disc("right", pace=0.25)).motion
    assert not cloud_of(replace(motion, body_height=10 * motion.body_height), DEFAULT)[BIN].any()


def test_thinning_keeps_the_weight_and_spread_of_a_full_picture():
    rows, cols = np.indices((ROWS, COLS)).reshape(2, -1)[:, : 32 * COLS]  # an even step would hit two columns
    full = cols + 1j * rows, np.full(len(rows), 4 + 0j)
    thin, whole = cloud(full, grid=DEFAULT), cloud(full)
    assert thin.shape[1] == DEFAULT.sample_particles
    np.testing.assert_allclose(thin[WEIGHT:].sum(axis=1), whole[WEIGHT:].sum(axis=1), rtol=1e-4)
    assert len(set(thin[X] // 8)) == 10


@pytest.mark.parametrize(
    ("crowds", "middles"),
    [
        ([disc("right", 15, 30, 8), disc("down", 55, 30, 12)], [55, 15]),
        ([disc("right", 30, 20, 9), disc("down", 48, 38, 10)], [48, 30]),  # parted only along a diagonal
        ([disc("right", 30, 30, 10), disc("down", 50, 30, 10)], [40]),
        ([disc("right", 20, 30, 12), disc("down", 60, 30, 2)], [20]),  # one person is no group
    ],
)
def test_groups_largest_first(crowds, middles):
    assert [group[X].mean() for group in find_groups(cloud(*crowds))] == pytest.approx(middles, abs=0.5)


@pytest.mark.parametrize(("rows", "groups"), [(1, 2), (12, 1)], ids=["stragglers", "a stream"])
def test_only_a_thin_bridge_is_cut(rows, groups):
    places = (np.arange(28, 54, 2) + 1j * (25 + np.arange(rows))[:, None]).ravel()
    bridge = places, np.full(len(places), 4 + 0j)
    assert len(find_groups(cloud(disc("right", 15, 30), bridge, disc("down", 65, 30)))) == groups


def test_a_thin_ring_is_one_group():
    ring = [
        disc("right", round(40 + 22 * np.cos(a)), round(30 + 22 * np.sin(a)), 3)
        for a in np.arange(12) * 0.52 + 0.1
    ]
    assert len(find_groups(cloud(*ring))) == 1


@pytest.mark.parametrize("seconds", [0.1, 0.25])
def test_the_window_forgets_after_half_a_second_at_any_rate(seconds):
    extractor = GridExtractor(settings())
    extractor.extract(observation(disc("right"), seconds=seconds))
    remembered = [len(extractor.extract(observation(seconds=seconds))["rows"]) > 0 for _ in range(12)]
    assert remembered.index(False) + 1 == round(0.5 / seconds)


@quick
@given(st.lists(st.booleans(), min_size=1, max_size=20), st.integers(0, 8))
def test_the_window_gives_the_mean_of_its_last_ticks(moved, ticks):
    window, points = Window(0.8), cloud(disc("right", radius=3))
    for moving in moved:
        window.add(points if moving else NO_POINTS, 0.1)
    expected = points[WEIGHT].sum() * np.mean(moved[-max(ticks, 1) :])
    assert window.pooled(ticks / 10)[WEIGHT].sum() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("gap", [{"seconds": 0}, {"blind_cause": pb.BLIND_CAUSE_OBSCURED}])
def test_a_gap_empties_the_window(gap):
    extractor = GridExtractor(settings())
    extractor.extract(observation(disc("right")))
    assert len(extractor.extract(observation(**gap))["rows"]) == 0


@quick
@given(st.dictionaries(cells, velocities, max_size=120), st.sampled_from(list(SETTINGS)))
def test_any_motion_gives_finite_rows_inside_the_picture(moving, preset):
    crowd = np.array(list(moving), complex), np.array(list(moving.values()), complex)
    rows = described(observation(crowd), preset).arrays["rows"]
    assert np.isfinite(rows).all()
    assert len(rows) <= 1 + MAX_GROUPS
    assert all(len(row[DESCRIPTOR]) == descriptor_width(SETTINGS[preset]) for row in rows)
    corners, sizes = np.hsplit(rows[:, BOX], 2)
    assert ((corners >= 0) & (sizes > 0) & (corners + sizes <= 1 + 1e-6)).all()


@quick
@given(st.sets(cells, min_size=1, max_size=200))
def test_groups_never_share_a_point(places):
    points = cloud((np.array(list(places)), np.full(len(places), 4 + 0j)))
    taken = [place for group in find_groups(points) for place in zip(*group[:2].tolist(), strict=True)]
    assert len(taken) == len(set(taken))


def test_outflow_counts_people_and_their_speed():
    def outflow(heading, pace):
        return described(observation(disc(heading, pace=pace))).arrays["rows"][0, OUTFLOW]

    people = cloud(disc("explosion"))[PEOPLE].sum()
    assert 0.7 * people < outflow("explosion", 1) < people
    assert outflow("implosion", 2) == pytest.approx(-2 * outflow("explosion", 1), rel=1e-3)
