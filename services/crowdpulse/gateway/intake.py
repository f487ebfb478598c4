"""Times each arriving frame, and decides whether it is a tick."""

import uuid
import zlib
from dataclasses import dataclass

from google.protobuf.timestamp_pb2 import Timestamp

from crowdpulse.errors import InputError
from crowdpulse.gateway.clock import MAX_SOURCE_SECONDS, StreamClock
from crowdpulse.gateway.pixels import PIXEL_CONTENTS, read_picture
from crowdpulse.stage.presets import Preset
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1.decision_pb2 import HANDLING_ANALYSED, HANDLING_CARRIED, HANDLING_SKIPPED, Handling
from crowdpulse.video.base import ArrayFrame
from crowdpulse.video.sampling import Picture, Ticker, shrink

OFFLINE_AFTER_SECONDS = 1.0
MAX_REASON_LENGTH = 200
FRAME_INDICES = 2**32  # the index wraps, after four years at 30 fps
CAPTURE_SECONDS = range(-62_135_596_800, 253_402_300_800)  # years 1 to 9999, as a Timestamp allows
MAX_POSITION_BYTES = 4096  # the open event is copied into every decision
EVENT_IDS = uuid.UUID("5d0c6f0e-8a57-4a0b-9d0e-2b7f1c6a9e41")


@dataclass(slots=True)
class Arrival:
    index: int
    time_seconds: float
    capture_time: Timestamp | None
    handling: "Handling.ValueType" = HANDLING_CARRIED
    picture: Picture | None = None
    """At the working size, if the frame is a tick."""
    offline_reason: str = ""

    def event_id(self, camera_id: str) -> str:
        """For an event that starts here: the same whenever these frames are watched, and for no others."""
        pixels = zlib.crc32(b"" if self.picture is None else self.picture.tobytes())
        captured_ns = 0 if self.capture_time is None else self.capture_time.ToNanoseconds()
        origin = f"{camera_id}/{self.index}/{self.time_seconds!r}/{captured_ns}"
        return str(uuid.uuid5(EVENT_IDS, f"{origin}/{pixels}"))


class Intake:
    def __init__(self, preset: Preset, resumed: pb.Checkpoint) -> None:
        _check_position(resumed)
        self._preset = preset
        self._ticker = Ticker(preset.tick_gap_seconds)
        self.next_index = resumed.next_frame_index
        self.clock = StreamClock()
        if self.next_index:
            self.clock = StreamClock(resumed.time_seconds, resumed.source_time_seconds)
        self._last_pixels_seconds = self.clock.time_seconds

    def take(self, frame: pb.Frame, stale: bool = False) -> Arrival:
        try:
            arrival = self._read(frame, stale)
        except InputError as error:
            raise InputError(f"Frame {self.next_index} cannot be used: {error}") from None
        self.next_index = (self.next_index + 1) % FRAME_INDICES
        return arrival

    def _read(self, frame: pb.Frame, stale: bool) -> Arrival:
        captured = _checked(frame.capture_time) if frame.HasField("capture_time") else None
        source_seconds, content = frame.time_seconds, frame.WhichOneof("content")
        arrival = Arrival(self.next_index, self.clock.advance(source_seconds), captured)
        if content in PIXEL_CONTENTS:
            self._last_pixels_seconds = arrival.time_seconds
            if self._ticker.take(source_seconds):
                arrival.handling = HANDLING_SKIPPED if stale else HANDLING_ANALYSED
                arrival.picture = None if stale else self._picture(frame)
        elif content:
            arrival.offline_reason = frame.offline_reason[:MAX_REASON_LENGTH] or "the source is offline"
        elif arrival.time_seconds - self._last_pixels_seconds > OFFLINE_AFTER_SECONDS:
            arrival.offline_reason = "the source sends frames without pixels"
        return arrival

    def _picture(self, frame: pb.Frame) -> Picture:
        colour = self._preset.colour
        picture = shrink(read_picture(frame, colour), self._preset.long_side_pixels, colour)
        return (
            ArrayFrame(0.0, None, picture).rgb() if colour else picture
        )  # a client may send grey all the same


def _checked(captured: Timestamp) -> Timestamp:
    if captured.seconds not in CAPTURE_SECONDS or not 0 <= captured.nanos < 10**9:
        raise InputError("its capture time is not a date. Give seconds since 1970, or leave it unset.")
    return captured


def _check_position(resumed: pb.Checkpoint) -> None:
    if not (
        0 <= resumed.time_seconds <= 2 * MAX_SOURCE_SECONDS
        and abs(resumed.source_time_seconds) <= MAX_SOURCE_SECONDS
        and resumed.open_event.ByteSize() + len(resumed.stream_id) <= MAX_POSITION_BYTES
    ):
        raise InputError("The checkpoint is malformed. Send it as it was received, or open without it.")
