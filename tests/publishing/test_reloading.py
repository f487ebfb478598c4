"""Streams in this process, while their store changes."""

import struct
import threading

import numpy as np
import pytest
from prometheus_client import REGISTRY

from crowdpulse.artifacts import BadArtifactError, Shelf, decode
from crowdpulse.gateway.keeping import SAVE_EVERY_SECONDS
from crowdpulse.gateway.profile import Profile
from crowdpulse.v1.decision_pb2 import METHOD_STATUS_JUDGING, METHOD_STATUS_LEARNING
from crowdpulse.v1.gateway_pb2 import MODE_LOSSLESS
from crowdpulse.video.base import ArrayFrame
from tests.artifacts.stores import files, point_at, spoil, until
from tests.publishing.rig import LEARNED_FRAMES, camera, method, model_in, variant
from tests.scenes import ONSET_SECONDS, learned, states, surge

SECOND = "models/paths/versions/00000002.artifact"


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr("crowdpulse.scoring.current.LOOK_EVERY_SECONDS", 0.02)


@pytest.fixture
def folder(new_store):
    return new_store("folder")


def gauge(name):
    return REGISTRY.get_sample_value(f"crowdpulse_model_{name}", {"model": "paths"})


def failures(action):
    return REGISTRY.get_sample_value("crowdpulse_profile_failures_total", {"action": action})


def test_one_method_relearns_after_a_promotion_and_judges_at_once_after_a_rollback(store):
    with camera(store) as live:
        assert model_in(live.watch(LEARNED_FRAMES)) == "packaged"
        store.models.save("paths", variant())
        changed = live.watch_until(lambda decision: model_in(decision) == "1")
        assert [m.status for m in changed.methods] == [METHOD_STATUS_LEARNING, METHOD_STATUS_JUDGING]
        assert method(live.watch(45)).status == METHOD_STATUS_JUDGING
        assert [part.complete for part in live.stream.profile().parts["paths"]] == [True, True]
        store.models.rollback("paths")
        assert method(live.watch_until(lambda d: model_in(d) == "packaged")).status == METHOD_STATUS_JUDGING
    assert [decision.frame_index for decision in live.decisions] == list(range(len(live.decisions)))
    assert states(live.decisions, 5, ONSET_SECONDS) == {"NORMAL"}


def test_a_method_that_relearns_in_a_known_scene_learns_as_much_as_a_new_one():
    known = learned(surge()[:LEARNED_FRAMES], methods=["place"], learn_seconds=4)
    late = learned(surge()[:LEARNED_FRAMES], known, methods=["paths"], learn_seconds=4)
    pace = [array for name, array in late.parts["paths"][0].arrays.items() if "/pace/" in name]
    unlearned = learned(surge()[:2], known, methods=["paths"]).parts["paths"][0].arrays
    assert not all(map(np.array_equal, pace, (a for name, a in unlearned.items() if "/pace/" in name)))


def test_a_lossless_or_pinned_stream_keeps_its_model(folder):
    folder.models.save("paths", variant())
    with (
        camera(folder) as live,
        camera(folder, models=["paths@1"]) as pinned,
        camera(folder, models=["Paths@Packaged"]) as shipped,
        camera(folder, MODE_LOSSLESS) as file,
    ):
        file.watch(10)
        folder.models.save("paths", variant())
        live.watch_until(lambda decision: model_in(decision) == "2")
        assert [model_in(each.watch(10)) for each in (pinned, shipped, file)] == ["1", "packaged", "1"]
        for pins, model in (([], "1"), (["paths@packaged"], "packaged")):
            with camera(
                folder, MODE_LOSSLESS, 20, checkpoint=file.stream.checkpoint(), models=pins
            ) as resumed:
                assert model_in(resumed.watch(5)) == model
    with camera(folder, MODE_LOSSLESS) as next_run:
        assert model_in(next_run.watch(5)) == "2"


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda data: data[:-9], "Version 2 of model paths is truncated"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "Version 2 of model paths is corrupt"),
        (lambda data: data[:8] + struct.pack("<I", 99) + data[12:], "Version 2 of model paths is too new"),
        (None, "paths@2-.* does not fit the paths scorer"),
    ],
)
def test_a_bad_model_is_refused_and_the_old_one_stays(store, caplog, harm, cause):
    store.models.save("paths", variant())
    with camera(store) as live:
        store.models.publish("paths", variant() if harm else variant(centre=np.zeros(5, np.float32)))
        if harm:
            spoil(store, SECOND, harm)
        point_at(store, "paths", None, 1, 2)
        live.watch_until(lambda _: gauge("refused") and caplog.messages)
        assert model_in(live.watch(3)) == "1"
        with pytest.raises(BadArtifactError, match=cause) as caught, camera(store, MODE_LOSSLESS):
            pass
        assert caplog.messages == [f"The current paths model is not used. {caught.value}"]
        store.models.rollback("paths")
        live.watch_until(lambda _: not gauge("refused"))


def test_a_process_that_starts_on_a_bad_model_serves_the_one_before(store):
    for _ in range(2):
        store.models.save("paths", variant())
    spoil(store, SECOND, lambda data: data[:100])
    with camera(store) as live:
        assert (model_in(live.watch(3)), gauge("refused")) == ("1", 1)


def test_a_camera_goes_on_while_the_store_is_out(store, outage):
    store.models.save("paths", variant())
    failed = failures("save")
    with camera(store, camera_id="gate") as live:
        with outage():
            live.watch(LEARNED_FRAMES)
            live.watch_until(lambda _: gauge("store_unreachable") and failures("save") > failed)
            last = live.watch(1)
            assert (model_in(last), method(last).status) == ("1", METHOD_STATUS_JUDGING)
        store.models.save("paths", variant())
        live.watch_until(lambda decision: model_in(decision) == "2")
        store.models.rollback("paths")
        live.watch_until(lambda decision: model_in(decision) == "1")
    assert (gauge("store_unreachable"), store.profiles.versions("gate")) == (0, [1])


def test_a_folder_that_vanishes_is_no_rollback(folder):
    folder.models.save("paths", variant())
    with camera(folder) as live:
        files(folder).delete("models/paths/pointers/00000001.json")
        live.watch_until(lambda _: gauge("store_unreachable"))
        assert model_in(live.watch(1)) == "1"


def test_ticks_wait_neither_for_a_look_nor_for_a_save(new_store, monkeypatch):
    store, released, waiting = new_store("s3"), threading.Event(), set()

    def held(name):
        def call(*arguments):
            waiting.add(name)
            assert released.wait(60)
            return real(*arguments)

        real = getattr(Shelf, name)
        return call

    with camera(store, camera_id="gate") as live:
        for name in ("history", "save"):
            monkeypatch.setattr(Shelf, name, held(name))
        live.watch(LEARNED_FRAMES)
        live.watch_until(lambda _: waiting == {"history", "save"})
        assert (method(live.watch(5)).status, store.profiles.versions("gate")) == (METHOD_STATUS_JUDGING, [])
        released.set()
        until(lambda: store.profiles.current("gate"))


def test_the_old_models_part_outlives_the_stream(folder):
    with camera(folder) as live:
        live.watch(LEARNED_FRAMES)
        folder.models.save("paths", variant())
        live.watch_until(lambda decision: model_in(decision) == "1")
        parts = Profile.from_artifact(decode(live.stream.checkpoint().profile, "it"), "it").parts["paths"]
    assert [("@packaged" in part.version, part.complete) for part in parts] == [(False, False), (True, True)]


def test_a_live_camera_with_a_spoilt_profile_uses_the_one_before(store):
    with camera(store, camera_id="gate") as live:
        live.watch(LEARNED_FRAMES)
        live.watch(1)
    spoil(store, "profiles/gate/versions/00000002.artifact", lambda data: data[:100])
    failed = failures("load")
    with camera(store, camera_id="gate") as live:
        assert {m.status for m in live.watch(4).methods} == {METHOD_STATUS_JUDGING}
    assert (failures("load"), store.profiles.current("gate")) == (failed + 1, 3)


def test_a_running_stream_does_not_undo_a_rollback_of_its_profile(folder):
    with camera(folder, camera_id="gate") as live:
        live.watch(LEARNED_FRAMES)
        live.frames = iter(
            [ArrayFrame(SAVE_EVERY_SECONDS + 10 + f.time_seconds, None, f.picture) for f in surge()]
        )
        live.watch(1)
        assert folder.profiles.rollback("gate") == 1
        live.watch(1)
    assert (folder.profiles.current("gate"), live.stream.plan.saves_profile) == (1, False)
