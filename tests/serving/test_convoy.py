"""Many live cameras on one gateway, whose ticks share messages."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache

import pytest

from crowdpulse.artifacts import Store
from crowdpulse.client import Client
from crowdpulse.gateway.opening import open_stream
from crowdpulse.serving.cluster import metric
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import MODE_LIVE, Checkpoint, StreamSettings
from tests.serving.rig import SETTINGS, all_judging, embedded_stream, expected, frames

CAMERAS = 6
WALKING = 160  # frames
SHARED = "crowdpulse_stage_shared_requests_total"


@cache
def learned():
    with embedded_stream() as stream:
        list(stream.judge(frames()[:WALKING]))
        return Checkpoint(profile=stream.checkpoint().profile)


def clip(camera):
    """Each camera's is its own, so that a result handed to the wrong one shows."""
    return frames()[WALKING - 20 - 2 * camera :][:90]


@pytest.fixture
def watch_all(gateway):
    """Gives each camera's decisions on a part of its clip, sent so many frames at a time."""

    def watch(camera, part, per_request):
        some = clip(camera)[part]
        requests = (some[at : at + per_request] for at in range(0, len(some), per_request))
        return [decision for request in requests for decision in streams[camera].judge(request)]

    with Client(gateway.address) as client, ExitStack() as stack, ThreadPoolExecutor(CAMERAS) as pool:
        streams = [
            stack.enter_context(client.watch(live=True, checkpoint=learned(), **SETTINGS))
            for _ in range(CAMERAS)
        ]
        yield lambda part, per_request=2: list(
            pool.map(lambda c: watch(c, part, per_request), range(CAMERAS))
        )


def test_each_camera_gets_the_decisions_of_an_embedded_run(gateway, watch_all, tmp_path):
    settings = StreamSettings(mode=MODE_LIVE, checkpoint=learned(), **SETTINGS)
    before = metric(gateway, SHARED)
    for camera, decisions in enumerate(watch_all(slice(None))):
        with closing(open_stream(settings, Store(str(tmp_path)))) as stream:
            assert decisions == list(stream.judge(clip(camera)))
    assert metric(gateway, SHARED) > before


@pytest.mark.parametrize(
    ("service", "fault"),
    [("motion", signal.SIGKILL), ("features", signal.SIGSTOP), ("place", signal.SIGTERM)],
    ids=["kill", "freeze", "stop"],
)
def test_they_all_outlive_a_replica(cluster, watch_all, service, fault):
    watch_all(slice(24))
    victim = cluster.busiest(service)
    try:
        victim.process.send_signal(fault)
        after = watch_all(slice(24, None))
    finally:
        cluster.restart(victim)
    for decisions in after:
        assert [d.frame_index for d in decisions] == list(range(24, 90))
        assert pb.STATE_LEARNING not in {d.state for d in decisions}
        assert decisions[-1].state == pb.STATE_ALARM
        assert all_judging(decisions[-1])


@pytest.mark.parametrize(("per_request", "skipped_share"), [(6, 1 / 3), (8, 1 / 2)])
def test_cameras_that_fall_behind_skip_ticks_and_still_catch_the_incident(
    watch_all, per_request, skipped_share
):
    """Frames that have piled up are what overload looks like to a stream, whatever the machine's speed."""
    onset = next(d.frame_index for d in expected() if d.event.phase == pb.PHASE_START)
    for camera, decisions in enumerate(watch_all(slice(72), per_request)):
        ticks = [d.handling for d in decisions[::2]]
        assert ticks.count(pb.HANDLING_SKIPPED) / len(ticks) == pytest.approx(skipped_share)
        assert pb.STATE_BLIND not in {d.state for d in decisions[2 * per_request :]}
        (start,) = (d.frame_index for d in decisions if d.event.phase == pb.PHASE_START)
        assert abs(start - clip(camera).index(frames()[onset])) <= 20  # a second
