"""Judges a live source's frames as they come."""

from collections.abc import Iterable, Iterator

from crowdpulse.client.frames import FrameEncoder
from crowdpulse.client.session import Session
from crowdpulse.v1.decision_pb2 import Decision
from crowdpulse.v1.gateway_pb2 import Frame
from crowdpulse.video.base import MissingFrame, SourceFrame

Judged = tuple[SourceFrame, Decision]


def decide_live(
    session: Session, frames: Iterable[SourceFrame], ticks_only: bool = False
) -> Iterator[Judged]:
    """A tick is answered before the next frame is read. Frames between ticks go with the tick that follows."""
    encoder = FrameEncoder(session.plan)
    waiting: list[tuple[SourceFrame, Frame]] = []
    for frame in frames:
        message = _offline(frame) if isinstance(frame, MissingFrame) else encoder.encode(frame)
        urgent = message.HasField("content")
        if urgent or not ticks_only:
            waiting.append((frame, message))
        if urgent:
            yield from _judged(session, waiting)
            waiting = []
    yield from _judged(session, waiting)


def _judged(session: Session, waiting: list[tuple[SourceFrame, Frame]]) -> list[Judged]:
    decisions = list(session.judge([message for _, message in waiting]))
    return [(frame, decision) for (frame, _), decision in zip(waiting, decisions, strict=True)]


def _offline(frame: MissingFrame) -> Frame:
    message = Frame(time_seconds=frame.time_seconds, offline_reason=frame.reason)
    if frame.capture_time is not None:
        message.capture_time.FromDatetime(frame.capture_time)
    return message
