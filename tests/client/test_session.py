import numpy as np
import pytest

from crowdpulse.client.session import decide, decide_live, decide_with_frames
from crowdpulse.v1.decision_pb2 import BLIND_CAUSE_OFFLINE
from crowdpulse.video.base import ArrayFrame, MissingFrame
from tests.serving.rig import embedded_stream, expected, pictures


def test_each_frame_comes_with_its_decision():
    sent = [ArrayFrame(seconds, None, picture) for picture, seconds in pictures()[:50]]
    with embedded_stream() as stream:
        assert list(decide_with_frames(stream, sent)) == list(zip(sent, expected(), strict=False))


def test_few_large_frames_are_held_at_once():
    picture, read = np.zeros((2160, 3840), np.uint8), []
    frames = (read.append(index) or ArrayFrame(index / 30, None, picture) for index in range(22))
    with embedded_stream() as stream:
        held = [len(read) - decision.frame_index for _, decision in decide_with_frames(stream, frames)]
    assert (len(held), max(held)) == (22, 4)


@pytest.mark.parametrize("judge", [decide, lambda *given: (decision for _, decision in decide_live(*given))])
def test_a_missing_frame_is_sent_as_offline_and_not_as_black(judge):
    with embedded_stream() as stream:
        (decision,) = judge(stream, [MissingFrame(0, None, np.zeros((96, 128), np.uint8), "unplugged")])
    assert (decision.blind_cause, "unplugged" in decision.detail) == (BLIND_CAUSE_OFFLINE, True)
