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
    """A tick is answered before the next frame is read. Frames between ticks go with the tick that follows.

    They are sent even if only ticks are wanted back, as their count shows when timestamps mislead.
    """
    encoder = FrameEncoder(session.plan)
    waiting: list[tuple[SourceFrame, Frame]] = []
    for frame in frames:
        message = _offline(frame) if isinstance(frame, MissingFrame) else encoder.encode(frame)
        waiting.append((frame, message))
        if message.HasField("content"):
            yield from _judged(session, waiting)[-1 if ticks_only else 0 :]
            waiting = []
    if not ticks_only:
        yield from _judged(session, waiting)


def _judged(session: Session, waiting: list[tuple[SourceFrame, Frame]]) -> list[Judged]:
    decisions = list(session.judge([message for _, message in waiting]))
    return [(frame, decision) for (frame, _), decision in zip(waiting, decisions, strict=True)]


def _offline(frame: MissingFrame) -> Frame:
    message = Frame(time_seconds=frame.time_seconds, offline_reason=frame.reason)
    if frame.capture_time is not None:
        message.capture_time.FromDatetime(frame.capture_time)
    return message
