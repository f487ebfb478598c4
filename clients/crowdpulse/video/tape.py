"""The last seconds of a camera, still compressed, and clips cut from them."""

from collections import deque
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from crowdpulse.video.pieces import Piece
from crowdpulse.video.pixels import DecodedFrame
from crowdpulse.video.sampling import shrink
from crowdpulse.video.writer import TICKS_PER_SECOND, VideoWriter

LEAD_SECONDS = 5.0
SLACK_SECONDS = 1.0  # a decision comes a little after its frame
MAX_CLIP_SECONDS = 60.0
MAX_TAPE_BYTES = 192 * 2**20  # 10 s of uncompressed 640x480, as a USB camera may send
BROWSER_CODEC = "h264"
MAX_ENCODED_SIDE_PIXELS = 960  # of a clip that has to be encoded again, so that it costs little


@dataclass(frozen=True)
class Clip:
    pieces: tuple[Piece, ...]
    """From a keyframe at or before the start."""
    start_seconds: float

    def write(self, path: Path) -> None:
        """As an MP4 that plays in a browser."""
        if self.pieces[0].track.codec_name == BROWSER_CODEC:
            self._copy(path)
        else:
            self._encode(path)

    def _copy(self, path: Path) -> None:
        """Frames before the start get negative times, which MP4 keeps for decoding but does not show."""
        with av.open(f"file:{path}", "w", format="mp4", options={"movflags": "+faststart"}) as output:
            stream = self.pieces[0].track.add_to(output)
            stream.time_base = tick = Fraction(1, TICKS_PER_SECOND)
            ticks = None
            for piece in self.pieces:
                due = round((piece.seconds - self.start_seconds) * TICKS_PER_SECOND)
                ticks = due if ticks is None else max(due, ticks + 1)
                packet = piece.packet()
                packet.stream, packet.time_base, packet.dts = stream, tick, ticks
                packet.pts = ticks + round(_shown_later_seconds(piece) * TICKS_PER_SECOND)
                output.mux(packet)

    def _encode(self, path: Path) -> None:
        track, converter = self.pieces[0].track, VideoReformatter()
        decoder = track.decoder()
        with VideoWriter(path, track.fps, quick=True) as writer:
            for piece in self.pieces:
                for frame, _ in decoder.decode(piece.packet()):
                    if frame is not None and piece.seconds > self.start_seconds - 0.5 / track.fps:
                        picture = DecodedFrame(
                            piece.seconds, None, frame, converter, track.shown_widths
                        ).rgb()
                        if max(picture.shape) > MAX_ENCODED_SIDE_PIXELS:
                            picture = shrink(picture, MAX_ENCODED_SIDE_PIXELS, colour=True)
                        writer.write(picture, piece.seconds)


class Tape:
    """Holds whole runs from one keyframe to the next, and only as many as a clip could need."""

    def __init__(self) -> None:
        self._runs: deque[list[Piece]] = deque()
        self._bytes = 0
        self._start_seconds: float | None = None

    @property
    def full(self) -> bool:
        """Whether the clip that is being recorded can take no more."""
        if self._start_seconds is None or not self._runs:
            return False
        return self._bytes > MAX_TAPE_BYTES or self._now_seconds - self._start_seconds > MAX_CLIP_SECONDS

    def add(self, piece: Piece) -> None:
        if self.full:
            return
        if (
            self._start_seconds is None
            and self._runs
            and self._runs[-1][0].track.coding != piece.track.coding
        ):
            self._runs, self._bytes = deque(), 0
        if piece.is_keyframe:
            self._runs.append([])
        if self._runs:
            self._runs[-1].append(piece)
            self._bytes += len(piece.data)
        while self._start_seconds is None and self._holds_too_much():
            self._bytes -= sum(len(old.data) for old in self._runs.popleft())

    def start(self) -> None:
        """Begins a clip, LEAD_SECONDS before now."""
        self._start_seconds = self._now_seconds - LEAD_SECONDS if self._runs else None

    def stop(self) -> Clip | None:
        start_seconds, self._start_seconds = self._start_seconds, None
        if start_seconds is None:
            return None
        first = max((i for i, run in enumerate(self._runs) if run[0].seconds <= start_seconds), default=0)
        pieces = [piece for run in list(self._runs)[first:] for piece in run]
        alike = takewhile(lambda piece: piece.track.coding == pieces[0].track.coding, pieces)
        return Clip(tuple(alike), max(start_seconds, pieces[0].seconds))

    @property
    def _now_seconds(self) -> float:
        return self._runs[-1][-1].seconds

    def _holds_too_much(self) -> bool:
        runs = self._runs
        spare = len(runs) > 1 and self._now_seconds - runs[1][0].seconds >= LEAD_SECONDS + SLACK_SECONDS
        return spare or self._bytes > MAX_TAPE_BYTES * 3 // 4


def _shown_later_seconds(piece: Piece) -> float:
    if piece.pts is None or piece.dts is None:
        return 0.0
    return max(piece.pts - piece.dts, 0) * piece.track.seconds_per_tick
