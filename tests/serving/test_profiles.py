"""Which stream saves a camera's profile, and when."""

import os
from contextlib import closing

import pytest

from crowdpulse.artifacts import Store
from crowdpulse.client import Client
from crowdpulse.gateway.keeping import SAVE_EVERY_SECONDS, Keeper
from crowdpulse.gateway.opening import open_stream
from crowdpulse.gateway.profile import Profile
from crowdpulse.stage.interface import Snapshot
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1.decision_pb2 import METHOD_STATUS_JUDGING, METHOD_STATUS_LEARNING, Decision
from tests.serving.rig import PATIENCE_SECONDS, SETTINGS, all_judging, frames, pictures

WALKING = 170  # frames


def live(store, **settings):
    return closing(
        open_stream(pb.StreamSettings(camera_id="gate", mode=pb.MODE_LIVE, **SETTINGS, **settings), store)
    )


def later(messages, seconds):
    return [pb.Frame(time_seconds=frame.time_seconds + seconds, raw=frame.raw) for frame in messages[::2]]


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "store"))


def test_a_live_stream_saves_once_learned_then_now_and_then_and_on_closing(store):
    with live(store) as stream:
        list(stream.judge(frames()[:WALKING]))
        assert store.profiles.versions("gate") == [1]
        list(stream.judge(later(frames()[:10], SAVE_EVERY_SECONDS + 10)))
        list(stream.judge(later(frames()[10:20], SAVE_EVERY_SECONDS + 10)))
        assert store.profiles.versions("gate") == [1, 2]
    assert store.profiles.versions("gate") == [1, 2, 3]


def test_a_live_stream_judges_while_the_store_is_down(store, tmp_path):
    (tmp_path / "store").write_text("a file is in the way")
    with live(store) as stream:
        assert all_judging(list(stream.judge(frames()[:WALKING]))[-1])
        (tmp_path / "store").unlink()
    assert store.profiles.versions("gate") == [1]


def test_a_rival_is_told_on_opening_and_a_resumed_stream_is_no_rival(store):
    with live(store) as first, live(store) as rival, live(store, checkpoint=first.checkpoint()) as resumed:
        assert [stream.plan.saves_profile for stream in (first, rival, resumed)] == [True, False, True]
        assert "Another stream" in rival.plan.not_saving_reason
    with live(store) as next_day:
        assert next_day.plan.saves_profile


def test_a_rival_on_another_gateway_is_told_when_it_comes_to_save(cluster):
    one, other = (Client(gateway.address) for gateway in cluster.services["gateway"])
    with one, other, one.watch("twin", **SETTINGS) as first, other.watch("twin", **SETTINGS) as second:
        for stream in (first, second):
            list(stream.decide(pictures()[:WALKING]))
        assert (first.plan.saves_profile, second.plan.saves_profile) == (True, False)
        assert "twin" in second.plan.not_saving_reason
    assert Store(os.environ["CROWDPULSE_STORE"]).profiles.versions("twin") == [1]


def test_a_method_that_was_dropped_while_it_learned_holds_no_save_back(store):
    with live(store) as stream:
        list(stream.judge(frames()[:40]))
        checkpoint = stream.checkpoint()
    fewer = SETTINGS | {"methods": ["place"]}
    settings = pb.StreamSettings(camera_id="gate", mode=pb.MODE_LIVE, checkpoint=checkpoint, **fewer)
    with closing(open_stream(settings, store)) as stream:
        list(stream.judge(frames()[40:WALKING]))
        assert store.profiles.versions("gate") == [1]


def test_a_camera_that_learns_a_new_view_is_not_asked_for_its_profile_at_every_tick():
    saved, asked = [], []
    keeper = Keeper(pb.StreamSettings(mode=pb.MODE_LIVE), pb.StreamPlan(), saved.append, PATIENCE_SECONDS)

    def watch(seconds, status):
        def learned():
            asked.append(status)
            return Profile({"place": (Snapshot("1", {}, complete=status == METHOD_STATUS_JUDGING),)})

        for second in seconds:
            keeper.note(Decision(methods=[{"status": status}]))
            keeper.save_if_due(learned, second)

    watch(range(20), METHOD_STATUS_JUDGING)
    watch(range(20, 1000), METHOD_STATUS_LEARNING)
    watch(range(1000, 1020), METHOD_STATUS_JUDGING)
    assert (len(saved), len(asked)) == (2, 2)
