"""Holds the figures on real footage, at default settings, to the floors and ceilings in targets.json."""

import csv
import json
import math
from functools import cache
from pathlib import Path

import pytest

from crowdpulse.evaluation.accuracy import evaluate
from crowdpulse.evaluation.robustness import Robustness
from crowdpulse.gateway.links import in_process
from crowdpulse.scoring.models import Models
from crowdpulse.v1.gateway_pb2 import MODE_LIVE, StreamSettings
from crowdpulse.video.sources import open_source
from tests.scenes import events, states, watch

TARGETS = json.loads(Path(__file__).with_name("targets.json").read_text())
CASES = [
    (name, detector, figure)
    for name in TARGETS
    for detector in TARGETS[name]
    for figure in TARGETS[name][detector]
]


@cache
def measured(labels_path, connect):
    result = evaluate(labels_path, StreamSettings(), connect).to_json()
    return {"fused": result["fused"], **result["methods"]}


@pytest.mark.parametrize(("name", "detector", "figure"), CASES)
def test_target(footage, connect, name, detector, figure):
    limits, value = (
        TARGETS[name][detector][figure],
        measured(footage / name / "labels.csv", connect)[detector][figure],
    )
    assert limits.keys() <= {"min", "max"}
    assert value is not None
    assert limits.get("min", -math.inf) <= value <= limits.get("max", math.inf)


@pytest.mark.parametrize("left_out", [0, 1], ids=["even", "odd"])
def test_ped2s_normal_clips_raise_nothing_when_left_out_of_learning(footage, connect, tmp_path, left_out):
    with (footage / "ped2" / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["label"] == "learn"]
    for number, row in enumerate(rows):
        row |= {
            "video": footage / "ped2" / row["video"],
            "label": "normal" if number % 2 == left_out else "learn",
        }
    with (tmp_path / "labels.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    fused = evaluate(tmp_path / "labels.csv", StreamSettings(), connect).fused
    assert fused.normal_minutes > 2
    assert fused.false_events == 0


@pytest.mark.parametrize("video", ["avenue/train10.mp4", "pets/s2l1.mp4"])
def test_ordinary_footage_raises_nothing_on_a_camera_that_keeps_learning(footage, video):
    with open_source(str(footage / video)) as source:
        decisions = watch(source.frames(), mode=MODE_LIVE)
    assert states(decisions, 20) == {"NORMAL"}
    assert not events(decisions)


def test_every_umn_escape_is_caught_at_five_frames_a_second(footage):
    robustness = Robustness(footage / "umn" / "labels.csv", StreamSettings(), in_process(Models()))
    (outcome,) = robustness.measure(["low-rate"], [2.0])
    assert not any(trial.false_events for trial in outcome.trials)
    assert all(trial.delay_seconds is not None and trial.delay_seconds <= 1.5 for trial in outcome.trials)
