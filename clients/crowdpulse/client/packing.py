"""Fits frames into requests, and trims the messages that a connection keeps."""

from collections.abc import Iterable, Iterator

from crowdpulse.client.transport import MAX_MESSAGE_BYTES, MAX_REQUEST_FRAMES
from crowdpulse.errors import InputError
from crowdpulse.v1 import gateway_pb2 as pb

MAX_FRAME_BYTES = MAX_MESSAGE_BYTES - 16  # room for the request around it


def check_sizes(frames: Iterable[pb.Frame]) -> None:
    if (size_bytes := max((frame.ByteSize() for frame in frames), default=0)) > MAX_FRAME_BYTES:
        raise InputError(
            f"A frame of {size_bytes:,} bytes is past the limit of {MAX_FRAME_BYTES:,}. Shrink it."
        )


def packed(frames: Iterable[pb.Frame]) -> Iterator[pb.WatchRequest]:
    request, size_bytes = pb.WatchRequest(), 0
    for frame in frames:
        frame_bytes = frame.ByteSize()
        if request.frames and (
            size_bytes + frame_bytes > MAX_MESSAGE_BYTES // 2 or len(request.frames) == MAX_REQUEST_FRAMES
        ):
            yield request
            request, size_bytes = pb.WatchRequest(), 0
        request.frames.append(frame)
        size_bytes += frame_bytes
    if request.frames:
        yield request


def without_profile(settings: pb.StreamSettings) -> pb.StreamSettings:
    """Read anew, as a message keeps the memory of a field that is cleared."""
    copy = pb.StreamSettings()
    copy.CopyFrom(settings)
    copy.checkpoint.ClearField("profile")
    return pb.StreamSettings.FromString(copy.SerializeToString())


def without_pixels(frame: pb.Frame) -> pb.Frame:
    if frame.WhichOneof("content") not in ("raw", "encoded"):
        return frame
    captured = frame.capture_time if frame.HasField("capture_time") else None
    return pb.Frame(
        time_seconds=frame.time_seconds, capture_time=captured, offline_reason="no gateway answered in time"
    )
