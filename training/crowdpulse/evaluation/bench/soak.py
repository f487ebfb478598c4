"""False events, catches, blindness and memory over simulated camera-hours, each camera watched as a live one."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass, field
from statistics import median
from typing import Any

import psutil

from crowdpulse.client.session import decide
from crowdpulse.evaluation.bench.gauges import resident_mb
from crowdpulse.evaluation.days import FPS, Day
from crowdpulse.evaluation.markdown import figure, markdown
from crowdpulse.evaluation.progress import Progress
from crowdpulse.gateway.links import Connect
from crowdpulse.gateway.stream import CameraStream
from crowdpulse.report.events import EventLog, LoggedEvent
from crowdpulse.simulation import Incident
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import MODE_LIVE, StreamSettings

CAMERA_SECONDS = 1800.0
INCIDENTS_PER_HOUR = 10
AFTERMATH_SECONDS = 10.0  # runners slow down, and a cyclist rides out of view, after an incident's own end


@dataclass(frozen=True)
class Staged:
    seed: int
    behaviour: str
    start_seconds: float
    delay_seconds: float | None
    """From the moment that it is set off, which may be out of view; None if no event began during it."""
    named: str


@dataclass
class Soak:
    frames: int = 0
    needlessly_blind_frames: int = 0
    incidents: list[Staged] = field(default_factory=list)
    false_events: list[dict[str, Any]] = field(default_factory=list)
    resident_mb: list[float] = field(default_factory=list)
    """At the end of each camera."""

    def add(self, day: Day, decisions: Iterable[pb.Decision]) -> None:
        log, seed = EventLog(), day.scenario.seed
        unseeing = [span for disturbance in day.disturbances if (span := disturbance.unseeing)]
        for decision in decisions:
            log.add(decision)
            self.frames += 1
            if decision.state == pb.STATE_BLIND:
                self.needlessly_blind_frames += not any(a <= decision.time_seconds < b for a, b in unseeing)
        incidents = day.scenario.incidents
        for incident in incidents:
            event = next((event for event in log.events if _during(event, incident, 0)), None)
            delay = event.start_seconds - incident.start_seconds if event else None
            self.incidents.append(
                Staged(seed, incident.behaviour, incident.start_seconds, delay, event.kind if event else "")
            )
        self.false_events += (
            {
                "seed": seed,
                "start_seconds": event.start_seconds,
                "score": event.peak_score,
                "reason": event.reason,
            }
            for event in log.events
            if not any(_during(event, incident, AFTERMATH_SECONDS) for incident in incidents)
        )
        self.resident_mb.append(resident_mb(psutil.Process()))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def markdown(self) -> str:
        rows = []
        for behaviour in sorted({incident.behaviour for incident in self.incidents}):
            staged = [incident for incident in self.incidents if incident.behaviour == behaviour]
            delays = [incident.delay_seconds for incident in staged if incident.delay_seconds is not None]
            names = Counter(incident.named for incident in staged if incident.named).most_common()
            typical = figure(median(delays) if delays else None, ".1f", " s")
            rows.append(
                (behaviour, f"{len(delays)}/{len(staged)}", typical, ", ".join(f"{n} {c}" for n, c in names))
            )
        summary = (
            f"{len(self.false_events)} false events in {self.frames / FPS / 3600:.1f} simulated camera-hours. "
            f"Blind without cause: {self.needlessly_blind_frames / max(self.frames, 1):.2%}. "
            f"Memory after the first camera and the last: {self.resident_mb[0]:.0f} and {self.resident_mb[-1]:.0f} MB."
        )
        false = (f"- seed {e['seed']}, {e['start_seconds']:.1f} s: {e['reason']}" for e in self.false_events)
        return "\n".join([markdown(("Incident", "Caught", "Delay", "Named"), rows), "", summary, *false])


def _during(event: LoggedEvent, incident: Incident, aftermath_seconds: float) -> bool:
    return incident.start_seconds <= event.start_seconds < incident.end_seconds + aftermath_seconds


def measure_soak(
    hours: float, first_seed: int, methods: Iterable[str], connect: Connect, progress: Progress
) -> Soak:
    """Each camera starts with no profile, and lasts half an hour at most."""
    soak, cameras = Soak(), max(round(hours * 3600 / CAMERA_SECONDS), 1)
    seconds, settings = hours * 3600 / cameras, StreamSettings(mode=MODE_LIVE, methods=methods)
    for camera in range(cameras):
        progress("Watching simulated cameras", camera / cameras)
        day = Day.drawn(first_seed + camera, seconds, round(INCIDENTS_PER_HOUR * seconds / 3600))
        with closing(CameraStream(settings, connect)) as stream:
            soak.add(day, decide(stream, day.frames()))
    return soak
