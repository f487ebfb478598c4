import cv2
import numpy as np
import pytest

from crowdpulse.motion.records import View
from crowdpulse.motion.stage import MotionStage
from crowdpulse.motion.thumbnail import CALM_PEOPLE, frame_thumbnail
from crowdpulse.simulation import Scenario, simulate
from crowdpulse.stage.interface import StageSettings, Tick


def film(**scenario):
    scenario = {"people": 12, "person_pixels": 40, **scenario}
    return [
        frame.picture for frame in simulate(Scenario(seed=4, seconds=1.2, fps=10, colour=False, **scenario))
    ]


def thumbnails(pictures):
    stage = MotionStage(StageSettings("default", ("must",), 10))
    steps = (stage.step(Tick(index, index / 10, True), View(each)) for index, each in enumerate(pictures))
    return [observation.of("must").arrays for observation in steps]


def over_people(thumbnail, name, plane):
    return np.average(thumbnail[name][plane], weights=thumbnail["weights"][0])


@pytest.mark.parametrize("size", [(320, 240), (180, 320), (320, 64)])
def test_any_shape_of_picture_gives_the_same_shape_of_thumbnail(size):
    *_, before, last = thumbnails(film(size=size))
    assert {name: (array.shape, array.dtype) for name, array in last.items()} == {
        "appearance": ((3, 32, 32), np.uint8),
        "temporal": ((3, 32, 32), np.uint8),
        "weights": ((1, 32, 32), np.float32),
    }
    assert 0 < last["weights"].sum() < 1
    assert np.array_equal(last["temporal"][1:], before["temporal"][:2])


def test_an_empty_scene_gives_nothing_to_score():
    assert not any(thumbnails(film(people=0)))


def test_dimming_the_light_hardly_changes_it():
    pictures = film()
    bright, dim = (
        thumbnails(pictures)[-1],
        thumbnails(cv2.convertScaleAbs(each, alpha=0.5) for each in pictures)[-1],
    )
    for plane in [("appearance", 0), ("appearance", 1), ("appearance", 2), ("temporal", 0)]:
        assert over_people(dim, *plane) == pytest.approx(over_people(bright, *plane), rel=0.15)


def test_the_papers_input_is_one_frame_in_colour_and_three_in_grey():
    frames = [np.full((240, 320, 3), colour, np.uint8) for colour in [(255, 0, 0), (20, 20, 20), (9, 9, 9)]]
    thumbnail = frame_thumbnail(frames)
    assert thumbnail["appearance"].shape == thumbnail["temporal"].shape == (3, 200, 200)
    assert thumbnail["appearance"][:, 0, 0].tolist() == [255, 0, 0]
    assert thumbnail["temporal"][:, 0, 0].tolist() == [76, 20, 9]


def test_legs_at_the_top_edge_weigh_less_than_whole_people():
    pictures = film(people=30)
    stage = MotionStage(StageSettings("default", ("must",), 10))
    *_, last = (stage.step(Tick(index, index / 10, True), View(each)) for index, each in enumerate(pictures))
    at_top = last.motion.particles.rows < 4
    share = last.motion.people[at_top].sum() / (last.motion.people.sum() + CALM_PEOPLE)
    assert 0 < last.of("must").arrays["weights"][0, :2].sum() < share / 2
