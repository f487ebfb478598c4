"""Keeps a snapshot and a clip of each of one camera's events."""

from concurrent.futures import Executor

from crowdpulse.client.session import Judged
from crowdpulse.site.media import Media, picture_of
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.base import MissingFrame, SourceFrame
from crowdpulse.video.pieces import Piece
from crowdpulse.video.tape import Tape


class Recorder:
    """Files are written aside, so a slow disk does not hold the camera up."""

    def __init__(self, media: Media, writers: Executor) -> None:
        self._media, self._writers = media, writers
        self._tape = Tape()
        self._enabled = True
        self._event_id = ""
        self._peak: Judged | None = None

    def enable(self, enabled: bool) -> None:
        if enabled != self._enabled:
            self._enabled, self._tape, self._event_id, self._peak = enabled, Tape(), "", None

    def keep(self, piece: Piece) -> None:
        if self._enabled:
            self._tape.add(piece)

    def follow(self, frame: SourceFrame, decision: pb.Decision) -> None:
        if not self._enabled:
            return
        event = decision.event
        if event.id != self._event_id:
            self.finish()
            self._event_id = event.id
            if event.id and not isinstance(frame, MissingFrame):
                self._tape.start()
                self._peak = frame, decision
                self._save_snapshot(self._peak)
        elif self._peak and decision.score > self._peak[1].score:
            self._peak = frame, decision
        if event.phase == pb.PHASE_END or self._tape.full:
            self.finish()

    def finish(self) -> None:
        if self._peak:
            self._save_snapshot(self._peak)
        if clip := self._tape.stop():
            self._writers.submit(self._media.save, self._media.clip(self._event_id), clip.write)
        self._peak = None

    def _save_snapshot(self, judged: Judged) -> None:
        jpeg = picture_of(*judged, large=True)
        path = self._media.snapshot(self._event_id)
        self._writers.submit(self._media.save, path, lambda part: part.write_bytes(jpeg))
