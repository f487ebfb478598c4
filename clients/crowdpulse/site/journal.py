"""The site's events, and the alerts for their starts and ends."""

import time
from collections.abc import Callable
from dataclasses import asdict

from crowdpulse.site.cameras import CameraState, captured_at
from crowdpulse.site.events import Event
from crowdpulse.site.ledger import Ledger
from crowdpulse.v1 import decision_pb2 as pb

MAX_EVENTS = 10_000


class Journal:
    """Each start that is announced is followed by one end, and no end comes without a start."""

    def __init__(self, ledger: Ledger, announce: Callable[[Event], None]) -> None:
        self._ledger, self._announce = ledger, announce
        self.events = {key: Event(**record) for key, record in ledger.read("events").items()}
        """Oldest first."""

    def follow(self, camera: CameraState, decision: pb.Decision) -> None:
        news = decision.event
        if camera.open_event and camera.open_event.id != news.id:
            self.interrupt(camera)
        if not news.id:
            return
        event = self.events.get(news.id) or self._begin(camera, decision)
        if event.end_time is not None:
            if news.phase == pb.PHASE_END:
                return
            self._resume(event)
        camera.open_event = event
        event.follow(news)
        if not (event.alerted or camera.muted):
            event.alerted = True
            self._announce(event)
            self.save(event)
        if news.phase == pb.PHASE_END:
            camera.open_event = None
            self.end(event, captured_at(decision), interrupted=decision.state == pb.STATE_BLIND)

    def interrupt(self, camera: CameraState) -> None:
        if event := camera.open_event:
            camera.open_event = None
            self.end(event, time.time(), interrupted=True)

    def end(self, event: Event, end_time: float, interrupted: bool) -> None:
        event.end_time, event.interrupted = end_time, interrupted
        if event.alerted:
            self._announce(event)
        self.save(event)

    def save(self, event: Event) -> None:
        self._ledger.write("events", event.id, asdict(event))

    def _begin(self, camera: CameraState, decision: pb.Decision) -> Event:
        start_time = captured_at(decision) - (decision.time_seconds - decision.event.start_seconds)
        event = self.events[decision.event.id] = Event(decision.event.id, camera.camera.id, start_time)
        event.follow(decision.event)
        self.save(event)
        if len(self.events) > MAX_EVENTS:
            self._drop_oldest()
        return event

    def _resume(self, event: Event) -> None:
        """Its end has been told, so it is announced anew."""
        event.end_time, event.interrupted, event.alerted = None, False, False
        event.resumed += 1
        self.save(event)

    def _drop_oldest(self) -> None:
        """A false alarm is kept, so that it can still be undone."""
        if oldest := next(
            (event for event in self.events.values() if event.end_time and not event.lesson), None
        ):
            del self.events[oldest.id]
            self._ledger.write("events", oldest.id, None)
