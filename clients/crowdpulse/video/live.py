"""A camera as a source: it reconnects, says when it has no picture, and never falls behind."""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

import numpy as np
from av.video.reformatter import VideoReformatter

from crowdpulse.errors import UnavailableError
from crowdpulse.video.base import MissingFrame, Source, SourceFrame
from crowdpulse.video.clock import MIN_STEP_SECONDS, Clock
from crowdpulse.video.container import UNSTATED_FPS
from crowdpulse.video.decoding import MAX_SMEARED_FRAMES, Stamped
from crowdpulse.video.feed import Feed
from crowdpulse.video.locations import Location
from crowdpulse.video.pieces import Piece, Track
from crowdpulse.video.pixels import DecodedFrame

STALE_SECONDS = 0.5  # a frame that has waited this long is dropped, which is the most that a slow reader lags
OFFLINE_AFTER_SECONDS = 1.5
OFFLINE_EVERY_SECONDS = 0.5
BLACK = np.zeros((360, 640), np.uint8)
TOO_SLOW = "this machine cannot keep up with it"
DAMAGED = "its video is damaged, as by packet loss"


class LiveSource(Source):
    """Frames carry the time at which they arrived. While none comes, a MissingFrame says why, twice a second."""

    duration_seconds = None

    def __init__(
        self, location: Location, loop: bool = False, keep: Callable[[Piece], object] = lambda piece: None
    ) -> None:
        """`keep` is given the compressed video, on the thread that reads the frames."""
        self.name, self.fps = location.name, UNSTATED_FPS
        self._feed, self._keep = Feed(location, loop), keep
        self._is_file = not (location.scheme or location.is_device)
        self._connection: _Connection | None = None
        self._converter = VideoReformatter()
        self._stopped = False
        self._seconds: float | None = None
        self._given_at = time.monotonic()
        self._offline_at = self._given_at + OFFLINE_AFTER_SECONDS
        self._trouble = ""
        self._overflowed_pieces = 0
        self.late_frames = 0
        self.damaged_frames = 0

    def connect(self) -> None:
        """Waits for the first attempt, and raises if it failed."""
        self._feed.wait_for_first_attempt()
        if (
            self._feed.track is None and self._is_file and self._feed.problem
        ):  # it names the file and the cure
            raise UnavailableError(f"{self._feed.problem}.")
        if self._feed.track is None:
            raise UnavailableError(f"{self.name} gives no video: {self._feed.problem}. Check the source.")
        self.fps = self._feed.track.fps

    def frames(self) -> Iterator[SourceFrame]:
        while not (self._stopped or self._feed.exhausted):
            piece, overflowed = self._feed.take(self._offline_at - time.monotonic())
            if piece is not None:
                yield from self._decode(piece, overflowed)
            # A reader that was away finds video waiting, and must not take the camera for offline.
            caught_up = piece is None or not _is_stale(piece)
            overdue_seconds = time.monotonic() - self._offline_at
            if overdue_seconds >= (0 if caught_up else OFFLINE_AFTER_SECONDS):
                yield self._missing(piece is not None)
        yield from self._drain()

    def _decode(self, piece: Piece, overflowed: int) -> Iterator[SourceFrame]:
        if self._connection is None or self._connection.track is not piece.track:
            yield from self._drain()
            self._connection = _Connection(piece.track)
        connection = self._connection
        if lost := overflowed - self._overflowed_pieces:
            self._overflowed_pieces, self._trouble = overflowed, TOO_SLOW
            self.late_frames += lost
            connection = self._connection = _Connection(piece.track)
        if connection.waits_for_keyframe(piece):
            self.late_frames += self._trouble == TOO_SLOW
            return
        self._keep(piece)
        connection.last_piece = piece
        yield from self._timed(connection, piece, connection.decoder.decode(piece.packet()))

    def _drain(self) -> Iterator[SourceFrame]:
        """The last frames of a recording, which a decoder holds back to put them in order."""
        connection, self._connection = self._connection, None
        if connection and (piece := connection.last_piece) and not _is_stale(piece):
            yield from self._timed(connection, piece, connection.decoder.decode(None))

    def _timed(
        self, connection: "_Connection", piece: Piece, decoded: Iterator[Stamped]
    ) -> Iterator[SourceFrame]:
        for frame, stamp in decoded:
            if frame is None:
                connection.clock.skip()
                self.damaged_frames, self._trouble = self.damaged_frames + 1, DAMAGED
                continue
            own_seconds = connection.clock.advance(
                stamp if piece.track.seconds_per_tick else piece.seconds, None
            )
            if _is_stale(piece):
                self.late_frames, self._trouble = self.late_frames + 1, TOO_SLOW
                continue
            self._trouble, self._offline_at = "", time.monotonic() + OFFLINE_AFTER_SECONDS
            seconds = self._advance(connection, own_seconds)
            yield DecodedFrame(
                seconds, _utc(piece.arrived_at), frame, self._converter, piece.track.shown_widths
            )

    def _advance(self, connection: "_Connection", own_seconds: float) -> float:
        """Follows the camera's clock, and this machine's across a spell without pictures."""
        if connection.origin_seconds is None:
            connection.origin_seconds = self._seconds_now() - own_seconds
        self._seconds, self._given_at = connection.origin_seconds + own_seconds, time.monotonic()
        return self._seconds

    def _seconds_now(self) -> float:
        if self._seconds is None:
            return 0.0
        return self._seconds + max(time.monotonic() - self._given_at, MIN_STEP_SECONDS)

    def _missing(self, sending: bool) -> MissingFrame:
        self._seconds, self._given_at = self._seconds_now(), time.monotonic()
        self._offline_at = self._given_at + OFFLINE_EVERY_SECONDS
        if self._connection is not None:
            self._connection.origin_seconds = None
        silence = "it sends no video" if self._feed.track else "connecting"
        reason = (self._trouble or "waiting for a keyframe") if sending else (self._feed.problem or silence)
        return MissingFrame(self._seconds, _utc(self._given_at), BLACK, reason)

    @property
    def reconnections(self) -> int:
        return self._feed.reconnections

    @property
    def warning(self) -> str | None:
        counts = (
            (self.reconnections, "reconnection(s)"),
            (self.damaged_frames, "frame(s) skipped for damage"),
            (self.late_frames, "frame(s) dropped to keep up"),
        )
        losses = ", ".join(f"{count} {what}" for count, what in counts if count)
        return f"{self.name}: {losses}." if losses else None

    def stop(self) -> None:
        """Makes `frames` end. Safe from any thread, and from a signal handler."""
        self._stopped = True

    def close(self) -> None:
        self.stop()
        self._feed.close()


class _Connection:
    def __init__(self, track: Track) -> None:
        self.track, self.decoder, self.clock = track, track.decoder(), Clock(track.fps)
        self.origin_seconds: float | None = None
        self.last_piece: Piece | None = None
        self._pieces_to_skip = MAX_SMEARED_FRAMES

    def waits_for_keyframe(self, piece: Piece) -> bool:
        self._pieces_to_skip = 0 if piece.is_keyframe else max(self._pieces_to_skip - 1, 0)
        return self._pieces_to_skip > 0


def _is_stale(piece: Piece) -> bool:
    return time.monotonic() - piece.arrived_at > STALE_SECONDS


def _utc(monotonic_seconds: float) -> datetime:
    return datetime.fromtimestamp(time.time() - (time.monotonic() - monotonic_seconds), UTC)
