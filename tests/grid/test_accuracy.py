"""The packaged model, through the whole pipeline."""

import re

import pytest

from crowdpulse.evaluation.footage import Footage
from crowdpulse.evaluation.labels import Label
from crowdpulse.training.grid import scenes
from crowdpulse.training.grid.checks import both_named, most_named, peak_score, ticks
from crowdpulse.training.grid.episodes import real_paths
from crowdpulse.training.jobs import Job
from crowdpulse.v1 import decision_pb2 as pb


def test_two_groups_are_both_named_in_nearly_every_scene():
    assert sum(map(both_named, range(2 * len(scenes.PAIRS)))) >= 22


def test_a_packed_flow_that_is_one_blob_is_one_way():
    assert most_named(ticks(scenes.packed_flow(12).frames())) == pb.PATTERN_ONE_WAY


def test_a_packed_flow_is_one_way_while_learning():
    decisions = ticks(scenes.packed_flow(0).frames())
    assert {decision.state for decision in decisions} == {pb.STATE_LEARNING}
    assert pb.PATTERN_UNSPECIFIED not in {decision.pattern for decision in decisions}
    assert most_named(decisions) == pb.PATTERN_ONE_WAY


@pytest.mark.parametrize(
    "clip", [scenes.change_of_routine(0), scenes.walk_apart(0, 5, 1.3), scenes.walk_apart(1, 5, -1.3)]
)
def test_harmless_changes_score_under_one(clip):
    assert peak_score(clip.frames()) < 1


@pytest.mark.parametrize(("speed", "kind"), [(1.7, pb.KIND_DISPERSAL), (-1.7, pb.KIND_GATHERING)])
def test_many_people_at_a_brisk_walk_raise_a_named_event(speed, kind):
    peak = max(ticks(scenes.walk_apart(0, 30, speed).frames()), key=lambda decision: decision.score)
    assert (peak.state, peak.event.kind) == (pb.STATE_ALARM, kind)


def test_umn_mills_and_lawn1_explodes(footage):
    umn, calm, escapes = Footage(footage / "umn" / "labels.csv"), [], {}
    for clip in umn.clips:
        decisions = ticks(umn.frames(clip, clip.spans[-1].end_seconds))
        calm += [d for d in decisions if d.time_seconds < clip.labelled(Label.NORMAL)[-1].end_seconds]
        escapes[clip.name] = [d for d in decisions if clip.labelled(Label.ABNORMAL)[0].holds(d.time_seconds)]
    assert sum(d.pattern in (pb.PATTERN_MIXED, pb.PATTERN_STILL) for d in calm) >= 0.85 * len(calm)
    assert max(d.score for d in calm) < 1
    assert most_named(escapes["lawn1.mp4"]) == pb.PATTERN_EXPLOSION


def test_the_real_paths_are_named(footage):
    tables = "\n".join(real_paths(Job(), footage / "patterns" / "episodes.csv"))
    assert int(re.search(r"\((\d+) of 190 videos\)", tables)[1]) >= 0.95 * 190
