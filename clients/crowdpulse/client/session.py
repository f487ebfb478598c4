"""Watching a source through a gateway, embedded or remote."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Protocol

from crowdpulse.client.frames import FrameEncoder
from crowdpulse.v1.decision_pb2 import Decision
from crowdpulse.v1.gateway_pb2 import Frame, StreamPlan
from crowdpulse.video.base import SourceFrame

Judged = tuple[SourceFrame, Decision]

MAX_HELD_PIXELS = 32_000_000  # 4 frames of 4K, or 16 of 1080p: about 50 MB as decoded


class Session(Protocol):
    """One open stream."""

    @property
    def plan(self) -> StreamPlan: ...

    def judge(self, frames: Iterable[Frame]) -> Iterator[Decision]:
        """A decision for each frame, in order."""

    def close(self) -> None: ...


def decide(session: Session, frames: Iterable[SourceFrame]) -> Iterator[Decision]:
    return session.judge(map(FrameEncoder(session.plan).encode, frames))


def decide_with_frames(session: Session, frames: Iterable[SourceFrame]) -> Iterator[Judged]:
    """Each frame with its decision. Full-size frames are held while they wait, so prefer `decide` if it will do."""
    waiting: deque[SourceFrame] = deque()
    encoder, remaining, more = FrameEncoder(session.plan), iter(frames), True

    def until_too_much_is_held() -> Iterator[Frame]:
        nonlocal more
        for frame in remaining:
            waiting.append(frame)
            yield encoder.encode(frame)
            if len(waiting) * encoder.source_pixels >= MAX_HELD_PIXELS:
                return
        more = False

    while more:
        for decision in session.judge(until_too_much_is_held()):
            yield waiting.popleft(), decision


def decide_live(
    session: Session, frames: Iterable[SourceFrame], ticks_only: bool = False
) -> Iterator[Judged]:
    """A tick is answered before the next frame is read. Frames between ticks go with the tick that follows.

    They are sent even if only ticks are wanted back, as their count shows when timestamps mislead.
    """
    encoder = FrameEncoder(session.plan)
    waiting: list[tuple[SourceFrame, Frame]] = []
    for frame in frames:
        waiting.append((frame, message := encoder.encode(frame)))
        if message.HasField("content"):
            yield from _judged(session, waiting)[-1 if ticks_only else 0 :]
            waiting = []
    if not ticks_only:
        yield from _judged(session, waiting)


def _judged(session: Session, waiting: list[tuple[SourceFrame, Frame]]) -> list[Judged]:
    decisions = list(session.judge([message for _, message in waiting]))
    return [(frame, decision) for (frame, _), decision in zip(waiting, decisions, strict=True)]
