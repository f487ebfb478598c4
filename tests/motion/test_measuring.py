import cv2
import numpy as np
import pytest

from crowdpulse.motion.body_size import HEIGHTS, ROW_BANDS, height_by_row
from crowdpulse.motion.following import VAGUE_DOUBT_PIXELS
from crowdpulse.motion.records import View
from crowdpulse.motion.stage import MotionStage
from crowdpulse.simulation import Behaviour, Scenario, observe
from crowdpulse.stage.interface import StageSettings, Tick
from crowdpulse.training.grid.scenes import packed_flow
from tests.scenes import clip


def texture(seed, shape):
    noise = np.random.default_rng(seed).random(shape, np.float32)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1.5), None, 30, 220, cv2.NORM_MINMAX, cv2.CV_8U)


def sliding(step, ticks=8, jolts=None):
    """A textured body that moves by `step` pixels a tick, seen by a camera that is jolted by `jolts`."""
    for index in range(ticks):
        world = texture(0, (260, 340))
        x, y = 130 + step[0] * index, 100 + step[1] * index
        world[y : y + 44, x : x + 24] = texture(1, (44, 24))
        dx, dy = jolts[index] if jolts else (0, 0)
        yield world[10 + dy : 250 + dy, 10 + dx : 330 + dx]


def measure(pictures, preset="default", learn_seconds=10.0):
    stage = MotionStage(StageSettings(preset, (), learn_seconds))
    return [stage.step(Tick(i, i / 10, True), View(picture)).motion for i, picture in enumerate(pictures)]


@pytest.mark.parametrize(("preset", "cell_pixels"), [("default", 4), ("paper", 3)])
@pytest.mark.parametrize("step", [(1, 0), (-3, 2), (0, -5), (7, 0)])
def test_velocity_is_the_true_one(preset, cell_pixels, step):
    particles = measure(sliding(step), preset)[-1].particles
    assert len(particles) > 30
    assert np.median(particles.velocity, axis=0) * cell_pixels / 10 == pytest.approx(step, abs=0.25)


@pytest.mark.parametrize("step", [(18, 0), (-26, 4), (12, -16)])
def test_a_body_that_leaps_is_followed(step):
    particles = measure(sliding(step, ticks=5))[-1].particles
    assert len(particles) > 30
    assert np.median(particles.velocity, axis=0) * 0.4 == pytest.approx(step, abs=0.5)


def test_shake_is_taken_out_and_the_body_is_left():
    jolts = [(0, 0), (2, -1), (-1, 2), (1, 1), (3, 0), (0, -2), (2, 1), (4, 3)]
    particles = measure(sliding((3, 0), jolts=jolts))[-1].particles
    assert 30 < len(particles) < 150
    assert np.median(particles.velocity, axis=0) * 0.4 == pytest.approx((3 - VAGUE_DOUBT_PIXELS, 0), abs=0.2)


@pytest.mark.parametrize(
    "disturb",
    [
        lambda picture, tick: picture * (1 - 0.08 * tick),
        lambda picture, tick: picture * (1 + 0.15 * np.sin(np.arange(320) / 40 + tick)),
        lambda picture, tick: picture + np.random.default_rng(tick).normal(0, 8, picture.shape),
    ],
    ids=["dimming", "sliding light", "noise"],
)
def test_nothing_moves_in_a_still_scene(disturb):
    pictures = (disturb(texture(0, (240, 320)), tick).clip(0, 255).astype(np.uint8) for tick in range(8))
    motions = measure(pictures)[3:]  # until then, an unchanged picture may be a slow camera's
    assert [(motion.blind_cause, motion.moving) for motion in motions] == [(0, False)] * 5


def test_repeated_frames_leave_the_speed_true():
    doubled = [picture for picture in sliding((4, 0), ticks=12) for _ in range(2)]
    particles = measure(doubled)[-2].particles
    assert np.median(particles.velocity[:, 0]) * 0.4 == pytest.approx(2, abs=0.2)


def test_a_crowd_that_fills_the_picture_is_not_taken_for_a_pan():
    frames = clip(normal=Behaviour.ONE_WAY, people=250, person_pixels=45, seconds=3, heading_degrees=0)
    motions = measure(frame.picture for frame in frames)[2:]
    assert {motion.blind_cause for motion in motions} == {0}
    assert all(np.median(motion.particles.velocity[:, 0]) > 3 for motion in motions)


@pytest.mark.parametrize("seed", [8, 12, 16])
def test_a_packed_flow_is_not_taken_for_a_pan_while_the_backdrop_is_new(seed):
    motions = measure(frame.picture for frame in packed_flow(seed).frames())
    assert {motion.blind_cause for motion in motions[2:]} == {0}


def test_the_scene_map_learns_the_size_and_pace_of_people():
    motion = measure(frame.picture for frame in clip()[:120])[-1]
    scenario = Scenario(seed=5, seconds=10, fps=1, people=20, person_pixels=34, tilt_degrees=35)
    boxes = np.concatenate([truth.boxes for truth in observe(scenario)])
    line = np.polyfit(boxes[:, 1::2].mean(axis=1) / 4, (boxes[:, 3] - boxes[:, 1]) / 4, 1)
    assert motion.body_height_by_row[[15, 45]] == pytest.approx(np.polyval(line, [15, 45]), rel=0.25)
    assert np.median(motion.particles.speed / motion.usual_speed) == pytest.approx(1, abs=0.2)


def test_groups_and_limbs_do_not_sway_the_height_of_people():
    counts = np.zeros((ROW_BANDS, len(HEIGHTS)), np.float32)
    for band in range(ROW_BANDS):
        height = 0.1 + 0.15 * (band + 0.5) / ROW_BANDS
        for times, blobs in ((1, 20), (2.5, 2), (0.45, 8)):
            counts[band, np.abs(HEIGHTS - times * height).argmin()] += blobs
    assert height_by_row(counts, 100)[[10, 90]] == pytest.approx([11.5, 23.5], rel=0.12)
