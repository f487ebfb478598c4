"""Decodes a video track through damage, and keeps count of what was lost."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import av
from av import VideoFrame
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from crowdpulse.video.container import format_name, seconds_per_tick

MAX_SMEARED_FRAMES = 300  # some encoders never send another keyframe, and heal the picture bit by bit
TS_FLAG_LEAD_PACKETS = 2  # FFmpeg flags a break in MPEG-TS this many packets before the one that follows it


Stamped = tuple[VideoFrame | None, float | None]
"""A frame with its timestamp in seconds. A frame that is lost to damage is None."""


class PacketDecoder:
    def __init__(self, codec: VideoCodecContext, format_name: str, seconds_per_tick: float) -> None:
        self._codec = codec
        self._seconds_per_tick = seconds_per_tick
        self._use_decode_stamps = format_name == "avi"  # AVI stores no others
        self._is_transport_stream = format_name == "mpegts"
        self._flags: deque[bool] = deque([False] * TS_FLAG_LEAD_PACKETS, maxlen=TS_FLAG_LEAD_PACKETS + 1)
        self._last_pts = self._last_dts = 0
        self._frames_to_skip = 0
        self._keyframe_sent = False  # since the damage; an earlier one may still be inside the decoder

    def decode(self, packet: "av.Packet[Any] | None") -> Iterator[Stamped]:
        """No packet drains the decoder."""
        return self._without_smear(self._decode(packet))

    def lose(self) -> Iterator[Stamped]:
        """For a loss that no packet shows."""
        return self._without_smear([None])

    def _without_smear(self, frames: Iterable[VideoFrame | None]) -> Iterator[Stamped]:
        for frame in frames:
            if frame is None or frame.is_corrupt:
                # Only the first damaged frame is flagged, but the smear lasts until the next keyframe.
                self._frames_to_skip = MAX_SMEARED_FRAMES
                self._keyframe_sent &= frame is not None
            elif frame.key_frame and self._keyframe_sent:
                self._frames_to_skip = 0
            stamp = None if frame is None else self._stamp(frame)
            yield (None if self._frames_to_skip else frame), stamp
            self._frames_to_skip = max(self._frames_to_skip - 1, 0)

    def _decode(self, packet: "av.Packet[Any] | None") -> Iterator[VideoFrame | None]:
        if packet is not None:
            self._flags.append(packet.is_corrupt)
            self._keyframe_sent |= packet.is_keyframe
            if packet.is_corrupt and not self._is_transport_stream:
                yield None
                return
            # At a keyframe, the flag only says that two recordings join here.
            if self._is_transport_stream and self._flags[0] and not packet.is_keyframe:
                yield None
        try:
            yield from self._codec.decode(packet)
        except av.FFmpegError:
            yield None

    def _stamp(self, frame: VideoFrame) -> float | None:
        pts, dts = frame.pts, frame.dts
        if pts is not None and dts is not None:
            # A bare stream with B-frames, wrapped without re-encoding, has its display stamps shuffled.
            self._use_decode_stamps |= 0 <= pts < self._last_pts and dts > self._last_dts
            self._last_pts, self._last_dts = pts, dts
        ticks = dts if self._use_decode_stamps else pts
        return ticks * self._seconds_per_tick if ticks is not None and self._seconds_per_tick else None


class Decoder:
    """Gives each frame of a file."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container = container
        self._stream = stream
        self.read_seconds = 0.0
        """The latest timestamp read, on any track."""
        self.read_bytes = 0
        """Where in the file the track, or its sound, was last seen."""
        self.read_error: str | None = None
        self._after_hole = False

    def __iter__(self) -> Iterator[Stamped]:
        container, stream = self._container, self._stream
        decoder = PacketDecoder(
            stream.codec_context, format_name(container), seconds_per_tick(container, stream)
        )
        for packet in self._packets():
            if self._after_hole:
                self._after_hole = False
                yield from decoder.lose()
            yield from decoder.decode(packet)
        yield from decoder.decode(None)

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        index = self._stream.index
        other_videos = {stream.index for stream in self._container.streams.video} - {index}
        ticks = {stream.index: float(stream.time_base or 0) for stream in self._container.streams}
        try:
            for packet in self._demux():
                if not packet.size:
                    continue
                end_ticks = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                self.read_seconds = max(self.read_seconds, end_ticks * ticks[packet.stream_index])
                if packet.stream_index not in other_videos:
                    self.read_bytes = max(self.read_bytes, (packet.pos or 0) + packet.size)
                if packet.stream_index == index:
                    yield packet
        except av.FFmpegError as error:
            self.read_error = error.strerror

    def _demux(self) -> Iterator["av.Packet[Any]"]:
        while True:
            try:
                yield from self._container.demux()
                return
            except BlockingIOError:  # FFmpeg searches 64 kB of damaged MPEG-TS at a time, and flags nothing
                self._after_hole = True
