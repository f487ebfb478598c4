"""Cameras on which the guards have least to go by, and people whom the scene map misjudges."""

import itertools
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from crowdpulse.evaluation.days import Day
from crowdpulse.evaluation.disturbances import Disturbance
from crowdpulse.simulation import Background, Behaviour, Incident, Scenario, Trajectories, simulate
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import MODE_LIVE, MODE_LOSSLESS
from crowdpulse.video.base import ArrayFrame
from tests.scenes import ONSET_SECONDS, clip, edited, events, learned, states, watch

PLAIN_GROUND, LONG_LINES, FINE_TILES = 5001, 5012, 8006
SURGE_SECONDS = 20.0


def filmed(scenario, gain=1.0):
    return [
        ArrayFrame(f.time_seconds, None, cv2.convertScaleAbs(f.picture, alpha=gain))
        for f in simulate(scenario)
    ]


@cache
def dim_camera(seed):
    """Its profile, and the frames that follow, which end in a surge."""
    surge = Incident(Behaviour.SURGE, SURGE_SECONDS, 2)
    scenario = replace(Day.drawn(seed, 60, 0).scenario, seconds=22, changes=(), incidents=(surge,), people=14)
    frames = filmed(scenario, gain=0.6)
    return learned(frames[:120]), frames[120:]


@pytest.mark.parametrize("seed", [PLAIN_GROUND, LONG_LINES])
@pytest.mark.parametrize("kind", ["rain", "snow", "night", "shake", "cloud", "lights-off", "infrared"])
def test_weather_and_light_neither_alarm_nor_blind_a_dim_camera(seed, kind):
    profile, frames = dim_camera(seed)
    decisions = watch(Disturbance(kind, 1.5, 14, 8, seed).apply(frames), profile)
    assert states(decisions, 2.7, SURGE_SECONDS - 12) == {"NORMAL"}
    (event,) = events(decisions)
    assert event.start_seconds + 12 - SURGE_SECONDS <= 1.2


@pytest.mark.parametrize("seed", [PLAIN_GROUND, LONG_LINES, FINE_TILES])
@pytest.mark.parametrize("kind", ["pan", "zoom"])
def test_a_sweep_over_plain_ground_is_blind(seed, kind):
    profile, frames = dim_camera(seed)
    decisions = watch(Disturbance(kind, 1.4, 14, seed=seed).apply(frames[:70]), profile)
    assert (states(decisions, 2.2, 3.5), states(decisions, 4.2)) == ({"BLIND"}, {"NORMAL"})
    assert not events(decisions)


@pytest.mark.parametrize("mode", [MODE_LOSSLESS, MODE_LIVE])
@pytest.mark.parametrize("seed", [704, 710, 722])
def test_large_people_who_shuffled_may_walk_off(seed, mode):
    walking = Incident(Behaviour.ONE_WAY, 13, 7)
    scenario = Scenario(seed, 20, 10, normal=Behaviour.STANDING, incidents=(walking,), colour=False)
    assert states(watch(filmed(scenario), mode=mode), 11) == {"NORMAL"}


@pytest.mark.parametrize(("seed", "heading_degrees"), [(46210, 96), (46222, 261)])
def test_a_surge_along_a_low_cameras_line_of_sight_is_caught(seed, heading_degrees):
    corridor = {"normal": Behaviour.ONE_WAY, "tilt_degrees": 13, "person_pixels": 51}
    (event,) = events(watch(clip(Behaviour.SURGE, seed=seed, heading_degrees=heading_degrees, **corridor)))
    assert ONSET_SECONDS <= event.start_seconds <= ONSET_SECONDS + 1


def test_a_long_wait_does_not_lower_a_live_cameras_pace():
    walking, standing = clip(), clip(normal=Behaviour.STANDING)
    waiting = [*standing, *standing[::-1]] * 5
    frames = [ArrayFrame(i / 10, None, f.picture) for i, f in enumerate([*walking, *waiting, *walking])]
    decisions = watch(frames, mode=MODE_LIVE, methods=["place", "must"])
    before, after = (np.mean([d.score for d in part]) for part in (decisions[110:180], decisions[-70:]))
    assert not events(decisions)
    assert after < before + 0.1


def test_a_cyclist_among_walkers_is_not_taken_for_someone_near_the_lens():
    cyclist = Incident(Behaviour.CYCLIST, 30, 3)
    scenario = replace(
        Day.drawn(9008, 60, 0).scenario, seconds=33, changes=(), incidents=(cyclist,), people=35
    )
    (event,) = events(watch(filmed(scenario), mode=MODE_LIVE))
    assert 30 <= event.start_seconds <= 32


def passing(frames, person_pixels, heading_degrees):
    """The frames, with a large walker who crosses their foot."""
    times = np.arange(len(frames)) / 10
    path = Trajectories(times, np.zeros(len(times), int), np.column_stack([1.4 * (times - 3), 0 * times]))
    stage = {"tilt_degrees": 10, "props": 0, "noise_levels": 0, "people": 1, "colour": False}
    scenario = Scenario(1, 6, 10, person_pixels=person_pixels, heading_degrees=heading_degrees, **stage)
    walker = np.array([frame.picture for frame in simulate(scenario, path)])
    lowered = np.float32([[1, 0, 0], [0, 1, 115]])
    for frame, picture in zip(frames, walker, strict=True):
        body = (np.abs(picture - np.median(walker[::6], axis=0)) > 4).astype(np.uint8)
        body = cv2.morphologyEx(body, cv2.MORPH_CLOSE, np.ones((7, 7)))
        body, near = (cv2.warpAffine(layer, lowered, (320, 240)) for layer in (body, picture))
        yield ArrayFrame(frame.time_seconds, None, np.where(body, near, frame.picture))


@pytest.mark.parametrize(("person_pixels", "heading_degrees"), [(90, 0), (110, 180), (110, 20)])
def test_someone_close_to_the_lens_raises_nothing(person_pixels, heading_degrees):
    frames = [*clip()[:120], *passing(clip()[120:180], person_pixels, heading_degrees)]
    decisions = watch(frames)
    assert states(decisions, 11) == {"NORMAL"}
    assert max(d.crowd.occupancy for d in decisions[120:]) > max(
        d.crowd.occupancy for d in watch(clip())[120:]
    )


@cache
def packed_camera(normal):
    surge = Incident(Behaviour.SURGE, 18, 2)
    frames = filmed(
        Scenario(2, 20, 10, normal=normal, people=110, person_pixels=45, incidents=(surge,), colour=False)
    )
    return learned(frames[:120]), frames[100:]


@pytest.mark.parametrize("normal", [Behaviour.MILLING, Behaviour.ONE_WAY])
@pytest.mark.parametrize("kind", ["none", "shake", "bump", "pan", "zoom"])
def test_the_camera_moves_behind_a_crowd_that_fills_the_picture(normal, kind):
    profile, frames = packed_camera(normal)
    disturbance = Disturbance(kind, start_seconds=14, duration_seconds=6 if kind == "shake" else None, seed=3)
    (event,) = events(watch(disturbance.apply(frames), profile))
    assert 18 <= event.start_seconds + 10 <= 19


def test_a_crowd_that_leaves_plain_ground_does_not_blind_the_camera():
    square = {
        "fps": 10,
        "person_pixels": 32,
        "tilt_degrees": 35,
        "background": Background.PAVING,
        "colour": False,
    }
    profile = learned(filmed(Scenario(1, 11.5, people=100, **square)))
    assert states(watch(filmed(Scenario(1, 4, people=4, **square)), profile), 0.5) == {"NORMAL"}


@pytest.mark.parametrize("phase", [0, 1])
def test_a_padded_slow_camera_learns_the_size_of_people_and_its_view(phase):
    pictures = [frame.picture for frame in clip()[:120:2] for _ in range(2)][phase:]
    profile = learned([ArrayFrame(index / 10, None, picture) for index, picture in enumerate(pictures)])
    (motion,) = profile.parts["motion"]
    blobs, looks = (
        next(a for key, a in motion.arrays.items() if key.endswith(name)) for name in ("blobs", "looks")
    )
    assert blobs.sum() > 50
    assert looks[0] >= 4


def test_a_padded_slow_camera_catches_what_the_camera_itself_does():
    slow = clip(Behaviour.SURGE)[::2]
    padded = [ArrayFrame(index / 30, None, slow[index // 6].picture) for index in range(6 * len(slow))]
    (own,), (repeated,) = events(watch(slow)), events(watch(padded))
    assert repeated.start_seconds == pytest.approx(own.start_seconds, abs=0.35)
    assert repeated.peak_score == pytest.approx(own.peak_score, rel=0.25)


@pytest.mark.parametrize("level", [0, 16, 255])
def test_bars_that_are_free_of_noise_change_nothing(level):
    def barred(picture):
        return np.pad(picture[:, 50:-50], ((0, 0), (50, 50)), constant_values=level)

    decisions = watch(edited(clip(Behaviour.SURGE, noise_levels=4), 0, 99, barred))
    (event,) = events(decisions)
    assert ONSET_SECONDS <= event.start_seconds <= ONSET_SECONDS + 1
    assert max(decision.crowd.occupancy for decision in decisions[:120]) < 0.12


@pytest.mark.parametrize("people", [24, 32])
def test_large_people_who_converge_are_not_taken_for_a_zoom(people):
    implosion = Incident(Behaviour.IMPLOSION, 14, 3)
    scenario = replace(
        Day.drawn(8017, 60, 0).scenario, seconds=17, changes=(), incidents=(implosion,), people=people
    )
    decisions = watch(filmed(scenario))
    assert "BLIND" not in states(decisions, 11)
    (event,) = events(decisions)
    assert 14 <= event.start_seconds <= 15


def test_a_zoom_that_hides_a_scant_backdrop_is_not_learned_as_the_crowds_own_motion():
    frames = filmed(Scenario(4, 17, 10, normal=Behaviour.ONE_WAY, people=70, person_pixels=50, colour=False))
    decisions = watch(Disturbance("zoom", 1, 14, seed=3).apply(frames[40:]), learned(frames[:120]))
    assert not events(decisions)
    assert states(decisions, 12.2) == {"NORMAL"}


def test_another_views_motion_is_not_carried_over_a_cut():
    frames = itertools.islice(Day.drawn(11019, 1800, 5).frames(), 1540)  # a dense crowd, cut from at 150.5 s
    decisions = watch(frames, mode=MODE_LIVE, methods=["place"])
    assert not events(decisions)
    causes = [decision.blind_cause for decision in decisions[1500:] if decision.blind_cause]
    assert pb.BLIND_CAUSE_VIEW_CHANGED in causes
    assert causes[-2:] == [pb.BLIND_CAUSE_SETTLING] * 2


@pytest.mark.parametrize("kind", ["pan", "zoom"])
def test_the_first_moment_of_a_sweep_behind_an_even_stream_is_not_judged(kind):
    profile, frames = packed_camera(Behaviour.ONE_WAY)
    decisions = watch(Disturbance(kind, 1.5, 14, seed=3).apply(frames[:70]), profile)
    assert states(decisions, 4.1, 5.5) == {"BLIND"}
    assert not events(decisions)


def test_a_busy_view_is_still_known_by_its_landmarks():
    scenario = Scenario(31107, 16, 10, normal=Behaviour.ONE_WAY, people=52, colour=False)
    decisions = watch(Disturbance("scene-cut", 1.5, 13).apply(filmed(scenario)), methods=["place"])
    assert states(decisions, 13.1, 14.4) == {"BLIND"}
    assert pb.BLIND_CAUSE_VIEW_CHANGED in {decision.blind_cause for decision in decisions}
    assert not events(decisions)
