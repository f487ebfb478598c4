import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.motion.backdrop import corner_shifts
from crowdpulse.motion.steadying import Shift, Steadier
from crowdpulse.motion.sweeping import SweepWatch

SHAPE = (240, 320)


def paving(seed=0):
    """Dim ground with faint joints and no corner to speak of."""
    random = np.random.default_rng(seed)
    ground = np.full(SHAPE, 70, np.uint8)
    for x0, y0, x1, y1 in random.integers(-300, 600, (40, 4)).tolist():
        cv2.line(ground, (x0, y0), (x1, y1), 64, 2, cv2.LINE_AA)
    return ground


def filmed(ground, right, down, tick):
    moved = cv2.warpAffine(
        ground, np.float32([[1, 0, right], [0, 1, down]]), SHAPE[::-1], borderMode=cv2.BORDER_REFLECT
    )
    return (moved + np.random.default_rng(tick).normal(0, 2, SHAPE)).clip(0, 255).astype(np.uint8)


def settled(ground):
    steadier = Steadier((60, 80))
    steadier.restart(filmed(ground, 0, 0, 0))
    shifts = [steadier.camera_motion(filmed(ground, 0, 0, tick), 100, False) for tick in range(1, 12)]
    assert all(shift.transform is None and not shift.lost for shift in shifts[2:])
    return steadier


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(1, 12), st.floats(0, 2 * np.pi), st.integers(0, 9))
def test_a_jolt_is_measured_on_plain_noisy_ground(pixels, angle, seed):
    ground, jolt = paving(seed), pixels * np.array([np.cos(angle), np.sin(angle)])
    shift = settled(ground).camera_motion(filmed(ground, *jolt, 99), 100, False)
    assert corner_shifts(shift.transform, SHAPE).mean(axis=0) == pytest.approx(jolt, abs=0.3)


def test_another_view_is_lost():
    assert settled(paving(0)).camera_motion(filmed(paving(1), 0, 0, 99), 100, False).lost


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([5, 5, 5, 0, 0, 0], ".MMM.."),
        ([5, 5, 5, -5, -5, -5, 0, 0], ".MMMMMM."),
        ([4, -5, 3, -4, 6, -3], "......"),
        ([9, 6, -7, 5, -6, 4], ".MM..."),
    ],
    ids=["a pan", "a pan that turns round", "shake", "a gust, and then shake"],
)
def test_a_sweep_is_told_from_shake(steps, expected):
    watch, seen = SweepWatch(SHAPE), ""
    for step in steps:
        watch.update(Shift(np.float32([[1, 0, step], [0, 1, 0]]) if step else None), 0.1)
        seen += "M" if watch.sweeping else "."
    assert seen == expected


def test_a_zoom_is_a_sweep_at_once():
    watch = SweepWatch(SHAPE)
    watch.update(Shift(np.float32(cv2.getRotationMatrix2D((160, 120), 0, 1.015))), 0.1)
    assert watch.sweeping


def test_shake_is_remembered_through_ticks_in_which_no_step_shows():
    watch, seen = SweepWatch(SHAPE), ""
    for step in [3, -3, 3, -3, *[0] * 9]:
        watch.update(Shift(np.float32([[1, 0, step], [0, 1, 0]]) if step else None), 0.1)
        seen += "S" if watch.shaking else "."
    assert seen == "..SSSSSSSS..."
