from dataclasses import replace

import cv2
import numpy as np
import pytest

from crowdpulse.features.stage import FeatureStage
from crowdpulse.motion.records import View
from crowdpulse.motion.stage import MotionStage
from crowdpulse.motion.tracking import tracker
from crowdpulse.motion.tracking.records import Tracks
from crowdpulse.simulation import Behaviour, Scenario, simulate
from crowdpulse.stage.interface import StageSettings, Tick
from crowdpulse.training.paths import simulated
from crowdpulse.training.paths.following import Variant, follow
from crowdpulse.training.paths.particle_filter import ParticleFilter

RNG = np.random.default_rng(0)
GROUND = cv2.resize(RNG.integers(130, 220, (15, 20), np.uint8), (320, 240))
FIGURE = cv2.resize(RNG.integers(0, 110, (10, 4), np.uint8), (14, 42))


def picture(left, top, post_width=0):
    """A textured figure on textured ground, which may pass behind a post."""
    shift = np.float32([[1, 0, left], [0, 1, top]])
    drawn = cv2.warpAffine(FIGURE, shift, (320, 240), GROUND.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    drawn[:, 150 : 150 + post_width] = 240
    return drawn


def tracked(pictures):
    stage = MotionStage(StageSettings("default", ("paths",), 10))
    steps = (stage.step(Tick(n, n / 10, True), View(each)) for n, each in enumerate(pictures))
    return [Tracks.from_arrays(observation.of("paths").arrays) for observation in steps]


@pytest.mark.parametrize("step", [(1.3, 0), (-3, 0.5), (0, 2), (7, -2)])
def test_one_track_stays_on_the_head_and_measures_its_step(step):
    corners = np.array([130, 100]) + np.arange(20)[:, None] * step
    seen = tracked(picture(*corner) for corner in corners)[8:]
    assert {tuple(tracks.track_ids) for tracks in seen} == {(1,)}
    assert np.mean([tracks.step_pixels[0] for tracks in seen], axis=0) == pytest.approx(step, abs=0.25)
    assert seen[-1].track_heads[0] * (320, 240) - corners[-1] == pytest.approx((7, 4), abs=6)


def test_an_empty_scene_gives_nothing_to_follow_or_score():
    settings = StageSettings("default", ("paths", "hosf", "must"), 10)
    motion, features = MotionStage(settings), FeatureStage(settings)
    for tick in (Tick(n, n / 10, True) for n in range(5)):
        observation = motion.step(tick, View(GROUND))
        assert observation.arrays == features.step(tick, observation).arrays == {}


def test_a_track_coasts_behind_a_post():
    seen = tracked(picture(100 + 3 * n, 100, post_width=16) for n in range(35))
    assert seen[8].track_ids.tolist() == seen[-1].track_ids.tolist() == [1]


@pytest.mark.parametrize("then", ["leaves", "covered"])
def test_tracks_end(then):
    walk = [picture(250 + 4 * n, 100) for n in range(30)]
    seen = tracked(walk if then == "leaves" else [*walk[:10], *[GROUND * 0] * 10])
    assert (len(seen[8].track_ids), len(seen[-1].track_ids)) == (1, 0)


@pytest.mark.parametrize(
    ("matched", "good", "predicted", "stalls"),
    [
        (0, True, 3, True),
        (3, False, 3, True),
        (3, True, 3, False),
        (-3, True, 3, False),
        (0, False, 0.1, False),
    ],
)
def test_zero_stopping(matched, good, predicted, stalls):
    assert tracker.stalls(*(np.array([value]) for value in (matched, good, predicted, 2.0))).item() == stalls


def test_the_number_of_tracks_is_bounded(monkeypatch):
    monkeypatch.setattr(tracker, "MAX_TRACKS", 5)
    seen = tracked(frame.picture for frame in simulate(Scenario(seconds=2, fps=10, people=40, colour=False)))
    assert max(len(tracks.track_ids) for tracks in seen) == 5
    assert all((np.diff(tracks.track_ids) > 0).all() for tracks in seen)


def test_every_tracker_follows_a_simulated_crowd():
    scenarios = [
        Scenario(seed, 10, 10, normal=Behaviour.TWO_WAY, people=8, colour=False) for seed in (2, 3, 4)
    ]
    ours, paper = Variant.of("default"), Variant.of("paper")
    variants = {"default": ours, "paper": paper, "filter": replace(ours, kind=ParticleFilter)}
    shots = (simulated.shots(simulated.Clip(scenario, 1.3, 1)) for scenario in scenarios)
    seen = [follow(clip, simulated.LEARN_SECONDS, variants) for clip in shots]
    for name in variants:
        assert np.mean([clip[name].carried_share for clip in seen]) > 0.6, name
        assert np.concatenate([clip[name].on_person for clip in seen]).mean() > 0.7, name
