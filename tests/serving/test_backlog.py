import math
from types import SimpleNamespace

import pytest

from crowdpulse.serving import backlog as module
from crowdpulse.v1 import decision_pb2 as verdicts
from crowdpulse.v1 import gateway_pb2 as pb
from tests.scenes import clip, open_camera


def message(frame):
    height, width = frame.picture.shape
    raw = pb.RawImage(
        width_pixels=width, height_pixels=height, format=pb.PIXEL_FORMAT_GREY, data=frame.picture.tobytes()
    )
    return pb.Frame(time_seconds=frame.time_seconds, raw=raw)


@pytest.mark.parametrize(
    ("mode", "waited_seconds", "analysed"),
    [(pb.MODE_LIVE, 0.0, 2), (pb.MODE_LIVE, 0.4, 1), (pb.MODE_LOSSLESS, 0.4, 5)],
)
def test_a_live_stream_that_is_behind_analyses_only_its_newest_tick(
    monkeypatch, mode, waited_seconds, analysed
):
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    backlog = module.Backlog(60, math.inf)
    opening = pb.WatchRequest(settings=pb.StreamSettings(mode=mode))
    backlog.read_from(iter([opening, pb.WatchRequest(frames=map(message, clip(seconds=1)[:5]))]))
    backlog.take()
    with backlog._changed:
        backlog._changed.wait_for(lambda: backlog._finished)
    now.seconds = waited_seconds
    batch = backlog.take_frames()
    decisions = open_camera(methods=["place"]).judge(batch.frames, batch.stale, batch.behind)
    expected = [verdicts.HANDLING_SKIPPED] * (5 - analysed) + [verdicts.HANDLING_ANALYSED] * analysed
    assert [decision.handling for decision in decisions] == expected
