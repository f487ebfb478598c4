"""One camera, on a thread of a worker."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from datetime import UTC, datetime

from crowdpulse.client.session import Judged, decide_live
from crowdpulse.errors import CrowdpulseError, UnavailableError
from crowdpulse.site.lessons import Lessons
from crowdpulse.site.media import Media, picture_of
from crowdpulse.site.messages import Look, OpenSession, Order, Report, Resumable, Status, Teach, View, Watch
from crowdpulse.site.recorder import Recorder
from crowdpulse.v1 import decision_pb2 as verdicts
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.video.base import MissingFrame, SourceFrame
from crowdpulse.video.live import BLACK, OFFLINE_EVERY_SECONDS, LiveSource

STATUS_EVERY_SECONDS = 0.5
RETRY_SECONDS = 3.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workshop:
    """What the cameras of one worker share."""

    open_session: OpenSession
    media: Media
    writers: Executor
    report: Callable[[Report], None]


class Watcher(threading.Thread):
    """Other threads only append to `orders`, and call `stop`."""

    def __init__(self, watch: Watch, shop: Workshop, after: "Watcher | None" = None) -> None:
        """`after` is the camera's last watcher, which must save its profile first."""
        super().__init__(name=f"camera {watch.camera_id}", daemon=True)
        self.watch, self._shop, self._after = watch, shop, after
        self.orders: deque[Order] = deque()
        self._recorder = Recorder(shop.media, shop.writers)
        self._recorder.enable(watch.keeps_clips)
        self._lessons = Lessons(shop.open_session, shop.media, shop.report)
        self._source: LiveSource | None = None
        self._stopped = threading.Event()
        self._checkpoint = pb.Checkpoint()
        self._reopen = self._played = False
        self._latest: Judged | None = None
        self._ticks, self._peak_score, self._status_at = 0, 0.0, 0.0
        self._warning = self._logged = ""

    def stop(self) -> None:
        self._stopped.set()
        if self._source is not None:
            self._source.stop()

    def run(self) -> None:
        if self._after is not None:
            self._after.join()
            self._after = None
        while not self._stopped.is_set():
            try:
                self._judge()
            except Exception as error:  # a camera that fails is shown as blind, and tried again
                self._sit_out(error)
        self._recorder.finish()
        if self._source is not None:
            self._source.close()

    def _judge(self) -> None:
        """Runs one stream, until its settings change."""
        self._obey()
        settings, session, self._reopen = self._settings(), None, False
        try:
            with self._shop.open_session(settings) as session:
                self._lessons.opened()
                frames = self._until_reopening(session, settings)
                for frame, decision in decide_live(session, frames, ticks_only=True):
                    self._warning, self._logged = session.plan.not_saving_reason, ""
                    self._ticks += decision.handling == verdicts.HANDLING_ANALYSED
                    self._take(frame, decision)
        finally:
            if session is not None:
                self._checkpoint = session.checkpoint()
        if self._played:
            self._checkpoint.ClearField("open_event")

    def _settings(self) -> pb.StreamSettings:
        camera = self.watch.camera
        settings = pb.StreamSettings(
            camera_id=camera.id,
            mode=pb.MODE_LIVE,
            learn_seconds=camera.learn_seconds,
            sensitivity=camera.sensitivity,
            methods=camera.methods,
            include_overlay=True,
            zones=self.watch.zoning.zone_messages(),
            checkpoint=self._checkpoint,
        )
        self._lessons.amend(settings)
        return settings

    def _until_reopening(self, session: Resumable, settings: pb.StreamSettings) -> Iterator[SourceFrame]:
        for frame in self._frames():
            yield frame
            if self._reopen or self._lessons.advance(session, settings):
                return

    def _frames(self) -> Iterator[SourceFrame]:
        if self._source is None:  # not before the stream is open, or the first frames would go stale
            self._source = LiveSource(self.watch.camera.location, self.watch.camera.loop, self._recorder.keep)
        for frame in self._after_the_end() if self._played else self._source.frames():
            if self._stopped.is_set():
                return
            yield frame
            self._obey()
        self._played = True

    def _after_the_end(self) -> Iterator[SourceFrame]:
        while not self._stopped.is_set():
            seconds = self._latest[0].time_seconds + OFFLINE_EVERY_SECONDS if self._latest else 0.0
            yield MissingFrame(seconds, datetime.now(UTC), BLACK, "its recording has ended")
            self._stopped.wait(OFFLINE_EVERY_SECONDS)

    def _sit_out(self, error: Exception) -> None:
        expected = isinstance(error, CrowdpulseError)
        detail = str(error) if expected else f"the analysis failed ({type(error).__name__})"
        if detail != self._logged:
            self._logged = detail
            log.warning("%s is not judged: %s", self.watch.camera_id, detail, exc_info=not expected)
        self._checkpoint.ClearField("open_event")
        if not isinstance(
            error, UnavailableError
        ):  # the checkpoint may be the cause; the store has a profile
            self._checkpoint.ClearField("profile")
        cause = verdicts.BLIND_CAUSE_SERVICE_LOST
        blind = verdicts.Decision(state=verdicts.STATE_BLIND, blind_cause=cause, detail=detail)
        retry_at = time.monotonic() + RETRY_SECONDS
        for frame in self._frames():
            self._take(frame, blind)
            if time.monotonic() >= retry_at:
                return

    def _obey(self) -> None:
        while self.orders:
            match self.orders.popleft():
                case Watch() as watch:
                    self.watch, self._reopen = watch, True
                    self._recorder.enable(watch.keeps_clips)
                case Teach() as lesson:
                    self._lessons.waiting.append(lesson)
                case Look(camera_id, large):
                    seen = (
                        None
                        if self._latest is None or isinstance(self._latest[0], MissingFrame)
                        else self._latest
                    )
                    self._shop.report(
                        View(camera_id, large, seen and picture_of(*seen, large, with_motion=large))
                    )

    def _take(self, frame: SourceFrame, decision: verdicts.Decision) -> None:
        last, self._latest = self._latest and self._latest[1], (frame, decision)
        self._peak_score = max(self._peak_score, decision.score)
        news = last is None or (last.state, last.event.phase) != (decision.state, decision.event.phase)
        if news or time.monotonic() >= self._status_at:
            self._shop.report(
                Status(self.watch.camera_id, decision, self._peak_score, self._counts(), self._warning)
            )
            self._peak_score, self._status_at = 0.0, time.monotonic() + STATUS_EVERY_SECONDS
        self._recorder.follow(frame, decision)

    def _counts(self) -> dict[str, int]:
        assert self._source is not None
        return {
            "analysed_frames": self._ticks,
            "late_frames": self._source.late_frames,
            "damaged_frames": self._source.damaged_frames,
            "reconnections": self._source.reconnections,
        }
