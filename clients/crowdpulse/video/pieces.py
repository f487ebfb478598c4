"""A camera's compressed video, in a form that outlives its connection."""

import io
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.video.stream import VideoStream

from crowdpulse.video import container
from crowdpulse.video.decoding import PacketDecoder


class Track:
    """How the pieces of one connection are coded."""

    def __init__(self, source: InputContainer, stream: VideoStream) -> None:
        codec = stream.codec_context
        self.codec_name = codec.name
        self.coding = (codec.name, codec.extradata, codec.width, codec.height)
        """Pieces of tracks with the same coding can follow each other in one file."""
        self.fps = container.nominal_fps(source, stream)
        self.seconds_per_tick = container.seconds_per_tick(source, stream)
        self.shown_widths = container.shown_widths(stream)
        self._format_name = container.format_name(source)
        self._template = _copy(stream, _nowhere())

    def decoder(self) -> PacketDecoder:
        codec = self.add_to(_nowhere()).codec_context
        codec.thread_count = 1
        return PacketDecoder(codec, self._format_name, self.seconds_per_tick)

    def add_to(self, output: OutputContainer) -> VideoStream:
        return _copy(self._template, output)


@dataclass(frozen=True, slots=True)
class Piece:
    """One compressed frame."""

    track: Track
    data: bytes
    pts: int | None
    dts: int | None
    is_keyframe: bool
    is_corrupt: bool
    seconds: float
    """When it is decoded. It rises through a connection, and starts near time.monotonic()."""
    arrived_at: float
    """time.monotonic()."""

    def packet(self) -> "av.Packet[Any]":
        packet: av.Packet[Any] = av.Packet(len(self.data))  # padded, as decoders read past the end
        packet.update(self.data)
        packet.pts, packet.dts = self.pts, self.dts
        packet.is_keyframe, packet.is_corrupt = self.is_keyframe, self.is_corrupt
        return packet


def _nowhere() -> OutputContainer:
    """PyAV copies a codec's parameters only from one open container to another."""
    return av.open(io.BytesIO(), "w", format="null")


def _copy(stream: VideoStream, output: OutputContainer) -> VideoStream:
    return output.add_stream_from_template(stream, opaque=True)
