import math
import os
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.site import alerts, cameras, media
from crowdpulse.site.cameras import CameraState
from crowdpulse.site.config import Camera, Clips
from crowdpulse.site.journal import Journal
from crowdpulse.site.ledger import Ledger
from crowdpulse.site.media import Media
from crowdpulse.site.messages import Status
from crowdpulse.site.usual import UsualFlow
from crowdpulse.v1 import decision_pb2 as pb

NORMAL, BLIND = (
    pb.Decision(state=pb.STATE_NORMAL, score=0.3),
    pb.Decision(state=pb.STATE_BLIND, detail="covered"),
)


def camera_after(*decisions):
    camera = CameraState(Camera(id="a", source="a.mp4"), {})
    for decision in decisions:
        camera.take(Status("a", decision, decision.score, {}, ""))
    return camera


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["alarm", "end", "lost"]), st.booleans()), max_size=12))
def test_every_start_that_is_announced_has_one_end_whatever_is_muted(steps):
    said, heard, camera, number = {}, set(), camera_after(), 0
    with TemporaryDirectory() as folder, closing(Ledger(Path(folder))) as ledger, ledger.transaction():
        journal = Journal(
            ledger, lambda event: said.setdefault(event.id, []).append(event.end_time is not None)
        )
        for step, muted in [*steps, ("lost", False)]:
            camera.muted_until = math.inf if muted else 0
            news = pb.Event(id=str(number), phase=pb.PHASE_END if step == "end" else pb.PHASE_ONGOING)
            journal.follow(camera, pb.Decision(event=None if step == "lost" else news))
            heard |= set() if muted or step == "lost" else {news.id}
            number += step != "alarm"
    assert said == {event_id: [False, True] for event_id in heard}


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ("alarm lost alarm end", "e.started e.ended e.started.1 e.ended.1"),
        (
            "alarm restart alarm lost alarm end",
            "e.started e.ended e.started.1 e.ended.1 e.started.2 e.ended.2",
        ),
        ("alarm lost end", "e.started e.ended"),
        ("alarm end end", "e.started e.ended"),
        ("alarm lost muted lost", "e.started e.ended"),
        ("muted lost alarm end", "e.started.1 e.ended.1"),
    ],
)
def test_an_event_that_is_resumed_starts_and_ends_again_under_new_alert_ids(tmp_path, steps, said):
    sent, camera = [], camera_after()

    def announce(event):
        sent.append(alerts.event_alert("site", camera.identity, event.to_json(None))["id"])

    for run in steps.split("restart"):
        with closing(Ledger(tmp_path)) as ledger:
            journal = Journal(ledger, announce)
            for step in run.split():
                camera.muted_until = math.inf if step == "muted" else 0
                news = pb.Event(id="e", phase=pb.PHASE_END if step == "end" else pb.PHASE_ONGOING)
                journal.follow(camera, pb.Decision(event=None if step == "lost" else news))
            journal.interrupt(camera)
    assert sent == said.split()


def test_a_verdict_that_is_not_renewed_is_not_normal(monkeypatch):
    assert camera_after().condition() == ("offline", "starting")
    camera = camera_after(NORMAL)
    monkeypatch.setattr(cameras, "STALE_SECONDS", -1)
    assert (camera.summary()["state"], camera.summary()["score"], camera.health) == ("blind", None, "blind")


@pytest.mark.parametrize(
    ("seconds", "announced"),
    [
        ("....", ""),
        ("xx..xx..xx", ""),
        ("xxxxxx", "blind"),
        ("xx.xx.xx.xx", "blind"),
        ("xxx...", "blind watching"),
    ],
)
def test_health_is_announced_when_it_lasts_or_prevails(seconds, announced):
    camera, said = camera_after(), []
    camera.announced = "watching"
    for second in seconds:
        camera.take(Status("a", BLIND if second == "x" else NORMAL, 0, {}, ""))
        if camera.health_changed(1, 3):
            said.append(camera.announced)
    assert said == announced.split()


def test_cameras_rank_strangest_first():
    strange, alarm = pb.Decision(state=pb.STATE_NORMAL, score=0.8), pb.Decision(state=pb.STATE_ALARM, score=2)
    ranked = [camera_after(d) for d in (alarm, BLIND, strange, NORMAL, pb.Decision(state=pb.STATE_LEARNING))]
    assert sorted(ranked[2:] + ranked[:2], key=CameraState.rank) == ranked


def test_the_usual_flow_keeps_both_ways_and_no_alarm():
    usual = UsualFlow()
    for state, across, down in [(pb.STATE_NORMAL, 1, 0), (pb.STATE_NORMAL, -1, 0), (pb.STATE_ALARM, 0, 1)]:
        usual.add(
            pb.Decision(state=state, flow=[pb.FlowVector(x=1, y=0, x_per_second=across, y_per_second=down)])
        )
    cell = {"row": 0, "column": 13, "activity": 1, "directions": [0, 180]}
    assert UsualFlow(usual.counts()).to_json()["cells"] == [cell]


@pytest.mark.parametrize(
    ("limits", "kept"), [(Clips(), "0 1 6"), (Clips(keep_days=2), "0 1"), (Clips(max_gigabytes=150e-9), "0")]
)
def test_clips_go_by_age_and_then_by_size(tmp_path, limits, kept):
    store = Media(tmp_path)
    for days in (0, 1, 6, 8):
        store.save(store.clip(str(days)), lambda part: part.write_bytes(bytes(100)))
        os.utime(store.clip(str(days)), (time.time() - days * 86_400,) * 2)
    store.prune(limits)
    assert sorted(path.stem for path in (tmp_path / "clips").iterdir()) == kept.split()


def test_a_clip_is_not_written_to_a_nearly_full_disk(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(media, "RESERVE_BYTES", math.inf)
    Media(tmp_path).save(Media(tmp_path).clip("a"), lambda part: part.write_bytes(b"clip"))
    assert list((tmp_path / "clips").iterdir()) == []
    assert "nearly full" in caplog.text
