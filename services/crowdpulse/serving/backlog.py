"""The frames of one stream that wait for the gateway."""

import time
from collections import deque
from dataclasses import dataclass

from crowdpulse.client.transport import MAX_REQUEST_FRAMES
from crowdpulse.errors import InputError
from crowdpulse.gateway.intake import MAX_REASON_LENGTH
from crowdpulse.gateway.pixels import has_pixels
from crowdpulse.gateway.stream import MAX_BATCH_FRAMES
from crowdpulse.serving.inbox import Inbox
from crowdpulse.v1 import gateway_pb2 as pb

FRESH_SECONDS = 0.15
"""A live picture is stale once one this much newer waits behind it. Two ticks may wait, as networks jitter."""
BEHIND_SECONDS = 0.3  # with a shorter wait it is better to take two ticks at once, which costs less for each
MAX_WAITING_BYTES = {False: 4 * 2**20, True: 64 * 2**20}
"""By whether the stream is live, which must see past its fresh pictures, however large, to find them stale."""
MAX_WAITING_FRAMES = {False: MAX_BATCH_FRAMES, True: MAX_REQUEST_FRAMES}


@dataclass(frozen=True, slots=True)
class Batch:
    frames: list[pb.Frame]
    stale: int
    """How many of the first frames are to be skipped."""
    arrived_at: float
    behind: bool
    """Whether live frames have waited long for the gateway. A burst that is taken at once has not."""


class Backlog(Inbox[pb.WatchRequest]):
    """`take` gives the first request, and `take_frames` all that have come since."""

    def __init__(self, idle_seconds: float, leave_at: float) -> None:
        super().__init__(idle_seconds, leave_at)
        self._opened = self._live = False
        self._stale: list[pb.Frame] = []
        self._fresh: deque[tuple[pb.Frame, int]] = deque()
        self._fresh_bytes = 0
        self._arrived_at = 0.0

    def _add(self, request: pb.WatchRequest) -> None:
        if request.HasField("settings") == self._opened:
            raise InputError(
                "Settings belong in the first request of a stream, and only there. Send them first."
            )
        if len(request.frames) > MAX_REQUEST_FRAMES:
            raise InputError(
                f"A request has {len(request.frames):,} frames. Send at most {MAX_REQUEST_FRAMES:,} in each."
            )
        if not self._opened:
            self._opened, self._live = True, request.settings.mode == pb.MODE_LIVE
            super()._add(request)
        if not self._fresh:
            self._arrived_at = time.monotonic()
        share_bytes = request.ByteSize() // max(len(request.frames), 1)  # a frame keeps its request in memory
        for frame in request.frames:
            if self._live and has_pixels(frame):
                self._drop_stale(frame.time_seconds)
            self._fresh.append((frame, share_bytes))
            self._fresh_bytes += share_bytes

    def _drop_stale(self, newest_seconds: float) -> None:
        while self._fresh and abs(newest_seconds - self._fresh[0][0].time_seconds) > FRESH_SECONDS:
            frame, size_bytes = self._fresh.popleft()
            self._fresh_bytes -= size_bytes
            self._stale.append(_emptied(frame))

    def _full(self) -> bool:
        frames = len(self._stale) + len(self._fresh)
        return self._fresh_bytes >= MAX_WAITING_BYTES[self._live] or frames >= MAX_WAITING_FRAMES[self._live]

    def _holds_any(self) -> bool:
        return bool(self._requests or self._fresh)

    def take_frames(self) -> Batch | None:
        """None once the caller has sent its last."""
        with self._changed:
            if not self._wait():
                return None
            frames = self._stale + [frame for frame, _ in self._fresh]
            behind = self._live and time.monotonic() - self._arrived_at > BEHIND_SECONDS
            batch = Batch(frames, len(self._stale), self._arrived_at, behind)
            self._stale, self._fresh, self._fresh_bytes = [], deque(), 0
            return batch


def _emptied(frame: pb.Frame) -> pb.Frame:
    """A copy that still shows whether the frame had pixels."""
    empty = pb.Frame(time_seconds=frame.time_seconds)
    if frame.HasField("capture_time"):
        empty.capture_time.seconds, empty.capture_time.nanos = (
            frame.capture_time.seconds,
            frame.capture_time.nanos,
        )
    if has_pixels(frame):
        empty.encoded = b""
    elif frame.HasField("offline_reason"):
        empty.offline_reason = frame.offline_reason[:MAX_REASON_LENGTH]
    return empty
