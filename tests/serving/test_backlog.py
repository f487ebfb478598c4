import math
from types import SimpleNamespace

import pytest

from crowdpulse.client.frames import FrameEncoder
from crowdpulse.serving import backlog as module
from crowdpulse.v1 import decision_pb2 as verdicts
from crowdpulse.v1 import gateway_pb2 as pb
from tests.scenes import clip, open_camera


@pytest.mark.parametrize(
    ("mode", "waited_seconds", "analysed"),
    [(pb.MODE_LIVE, 0.0, 2), (pb.MODE_LIVE, 0.4, 1), (pb.MODE_LOSSLESS, 0.4, 5)],
)
def test_a_live_stream_that_is_behind_analyses_only_its_newest_tick(
    monkeypatch, mode, waited_seconds, analysed
):
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    backlog, camera = module.Backlog(60, math.inf), open_camera(methods=["place"])
    frames = map(FrameEncoder(camera.plan).encode, clip(seconds=1)[:5])
    opening = pb.WatchRequest(settings=pb.StreamSettings(mode=mode))
    backlog.read_from(iter([opening, pb.WatchRequest(frames=frames)]))
    backlog.take()
    with backlog._changed:
        backlog._changed.wait_for(lambda: backlog._finished)
    now.seconds = waited_seconds
    batch = backlog.take_frames()
    decisions = camera.judge(batch.frames, batch.stale, batch.behind)
    expected = [verdicts.HANDLING_SKIPPED] * (5 - analysed) + [verdicts.HANDLING_ANALYSED] * analysed
    assert [decision.handling for decision in decisions] == expected
