"""Opens a video file, and reads what its header says."""

from datetime import UTC, datetime
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from crowdpulse.errors import InputError

# Only formats that hold their own pictures. Playlists and patterns (HLS, DASH, SDP, concat, image2) would
# make FFmpeg open whatever they name, and it would play a text file as terminal art.
VIDEO_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg,nut,dv,rm,wtv,dhav,ifv,ivf,obu,gif,apng,"
    "h264,hevc,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe,yuv4mpegpipe"
)
AUDIO_FORMATS = "wav,mp3,aac,flac"  # opened only to say that they have no video
FORMATS_THAT_STATE_LENGTH = frozenset({"mov", "matroska", "avi", "flv", "asf", "mxf"})

MIN_FPS, MAX_FPS = 0.01, 500.0  # above this a header gives its clock's rate, not the camera's
UNSTATED_FPS = 25.0
STRETCH_RANGE = (1.15, 4.0)  # less, as in 4:3 PAL and NTSC, is not worth the time; more is a false header
EARLIEST_CAPTURE_YEAR = 2001  # a clock that was never set says 1904, 1970 or 2000


def open_video(path: Path) -> tuple[InputContainer, VideoStream]:
    """The file and its main video track, set to decode on one thread."""
    allowed = {"protocol_whitelist": "file", "format_whitelist": f"{VIDEO_FORMATS},{AUDIO_FORMATS}"}
    try:
        container = av.open(f"file:{path}", container_options=allowed, metadata_errors="ignore")
    except PermissionError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except av.FFmpegError:
        raise InputError(
            f"{path} is not a video, or was cut off before its index was written. "
            "Pass a video file such as MP4, MKV or AVI, or a folder of images."
        ) from None
    return container, main_track(container, str(path))


def main_track(container: InputContainer, name: str) -> VideoStream:
    """Closes the container if it has none."""
    tracks = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
    playable = [s for s in tracks if s.codec_context is not None]
    if not playable:
        container.close()
        cause = "holds video in an unknown codec. Convert it to H.264." if tracks else "has no video track."
        raise InputError(f"{name} {cause}")
    stream = max(playable, key=lambda s: s.width * s.height)
    stream.codec_context.thread_count = 1
    return stream


def format_name(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def has_timestamps(container: InputContainer) -> bool:
    """False for bare streams, whose timestamps FFmpeg makes up."""
    return not container.format.flags & cast(int, av.format.Flags.no_timestamps.value)


def seconds_per_tick(container: InputContainer, stream: VideoStream) -> float:
    """0 where the timestamps are made up."""
    return float(stream.time_base or 0) if has_timestamps(container) else 0.0


def nominal_fps(container: InputContainer, stream: VideoStream) -> float:
    rates = [stream.guessed_rate, stream.average_rate] if has_timestamps(container) else []
    rates.append(stream.codec_context.framerate)
    return next((float(rate) for rate in rates if rate and MIN_FPS <= rate <= MAX_FPS), UNSTATED_FPS)


def shown_widths(stream: VideoStream) -> dict[tuple[int, int], int]:
    """If its pixels are not square: the width at which to show a picture of its (width, height)."""
    aspect = float(stream.sample_aspect_ratio or 1)
    if not STRETCH_RANGE[0] <= max(aspect, 1 / aspect) <= STRETCH_RANGE[1]:
        return {}
    return {(stream.width, stream.height): max(round(stream.width * aspect), 1)}


def stated_seconds(container: InputContainer, stream: VideoStream) -> float | None:
    """How long the file says it is."""
    if format_name(container) == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)  # FFmpeg scales the duration of a cut AVI to fit
    if container.duration and container.duration > 0 and has_timestamps(container):
        return container.duration / av.time_base
    return None


def recording_start(container: InputContainer) -> datetime | None:
    """When the file says its recording began, in UTC."""
    try:
        start = datetime.fromisoformat(container.metadata.get("creation_time", ""))
    except ValueError:
        return None
    if start.tzinfo is None or not EARLIEST_CAPTURE_YEAR <= start.year < datetime.max.year:
        return None
    return start.astimezone(UTC)
