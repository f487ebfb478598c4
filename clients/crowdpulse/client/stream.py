"""One camera's stream to a gateway."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Self

import numpy as np

from crowdpulse.client.connection import Connection
from crowdpulse.client.frames import FrameEncoder
from crowdpulse.errors import CrowdpulseError, InputError
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1.decision_pb2 import Decision
from crowdpulse.video.base import ArrayFrame
from crowdpulse.video.sampling import Picture

BATCH_FRAMES = 30  # of a file in one request: at 30 fps, as many ticks as the gateway takes at once
CLOSE_SECONDS = 30.0


class Stream:
    """Every frame gets one decision, in order, across reconnections. One thread may send while another reads."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._encoder = FrameEncoder(connection.plan)

    @property
    def plan(self) -> pb.StreamPlan:
        return self._connection.plan

    def checkpoint(self) -> pb.Checkpoint:
        """Pass it to `Client.watch` to go on after the last decision that has arrived, as after a restart."""
        return self._connection.checkpoint()

    def send(self, picture: Picture, time_seconds: float, capture_time: datetime | None = None) -> None:
        """Takes grey or RGB of any size, and keeps no reference to it. Waits only if lossless and far ahead."""
        self._connection.send([self._encoded(picture, time_seconds, capture_time)])

    def send_offline(self, reason: str, time_seconds: float) -> None:
        """Says that the source has no picture, which gets a blind decision."""
        self._connection.send([pb.Frame(time_seconds=_seconds(time_seconds), offline_reason=str(reason))])

    def finish(self) -> None:
        """Says that no more frames will come, so that iterating ends after the last decision."""
        self._connection.finish()

    def ready(self) -> list[Decision]:
        """The decisions that have arrived and not been read. Never waits."""
        return list(iter(self.poll, None))

    def poll(self) -> Decision | None:
        """The next decision, if it has arrived."""
        decisions = self._connection.decisions
        return decisions.popleft() if decisions else None

    def wait(self) -> bool:
        """Until a decision can be read. False if none ever will; raises if the stream has failed."""
        connection = self._connection
        with connection.changed:
            connection.changed.wait_for(lambda: connection.decisions or connection.ended)
            if not connection.decisions and connection.error:
                raise connection.error
            return bool(connection.decisions)

    def __iter__(self) -> Iterator[Decision]:
        while self.wait():
            yield from iter(self.poll, None)

    def decide(self, pictures: Iterable[tuple[Picture, float]]) -> Iterator[Decision]:
        """A decision for each picture and its time in seconds."""
        return self.judge(self._encoded(picture, seconds, None) for picture, seconds in map(_pair, pictures))

    def judge(self, frames: Iterable[pb.Frame]) -> Iterator[Decision]:
        """A decision for each message. If a frame is bad, those before it get their decisions first."""
        batch: list[pb.Frame] = []
        # The next frame of a live source may be long in coming.
        batch_frames = 1 if self._connection.live and not isinstance(frames, Sequence) else BATCH_FRAMES
        try:
            for frame in frames:
                batch.append(frame)
                if len(batch) == batch_frames:
                    full, batch = batch, []
                    self._connection.send(full)
                    yield from iter(self.poll, None)
        except CrowdpulseError:
            yield from self._the_rest(batch)
            raise
        yield from self._the_rest(batch)

    def _the_rest(self, batch: list[pb.Frame]) -> Iterator[Decision]:
        connection = self._connection
        try:
            if batch:
                connection.send(batch)
        except CrowdpulseError:
            yield from self._owed()
            raise
        yield from self._owed()

    def _owed(self) -> Iterator[Decision]:
        connection = self._connection
        while True:
            with connection.changed:
                if not connection.unanswered and not connection.decisions:
                    return
            if not self.wait():
                return
            yield from iter(self.poll, None)

    def _encoded(self, picture: Picture, time_seconds: float, capture_time: datetime | None) -> pb.Frame:
        picture = np.asarray(picture)
        if (
            picture.dtype != np.uint8
            or not picture.size
            or picture.ndim < 2
            or picture.shape[2:] not in ((), (3,))
        ):
            raise InputError(
                f"A picture of {picture.dtype} and shape {picture.shape} cannot be sent. "
                "Give uint8, as (height, width) for grey or (height, width, 3) for RGB."
            )
        if not isinstance(capture_time, datetime | None):
            raise InputError(
                f"A capture_time of {reprlib.repr(capture_time)} cannot be sent. Give a datetime."
            )
        captured = capture_time and capture_time.astimezone(UTC)  # protobuf would take local time for UTC
        return self._encoder.encode(ArrayFrame(_seconds(time_seconds), captured, picture))

    def close(self) -> None:
        """Waits for the gateway to answer what was sent and save the profile. Raises if it then fails."""
        connection = self._connection
        with connection.changed:
            was_open = not connection.ended
            connection.finish()
            connection.changed.wait_for(lambda: connection.ended, CLOSE_SECONDS)
        connection.cancel()
        if was_open and connection.error:
            raise connection.error

    def cancel(self) -> None:
        """Ends the stream at once."""
        self._connection.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.close()
        else:
            self.cancel()


def _pair(item: tuple[Picture, float]) -> tuple[Picture, float]:
    try:
        picture, seconds = item
    except (TypeError, ValueError):
        raise InputError(
            f"decide cannot take a lone {type(item).__name__}. Give (picture, seconds) pairs."
        ) from None
    return picture, seconds


def _seconds(time: float) -> float:
    """protobuf would take None for 0, and the stream's clock would never run."""
    try:
        return float(time)
    except (TypeError, ValueError):
        raise InputError(
            f"A time of {reprlib.repr(time)} cannot be sent. Give a number of seconds."
        ) from None
