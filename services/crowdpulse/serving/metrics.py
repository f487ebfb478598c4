"""What the services export. Labels are bounded: a camera's or a version's series goes with its last stream."""

import threading
from collections import Counter as Tally
from collections.abc import Iterable

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]
SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10)

STREAMS = Gauge("crowdpulse_streams", "Open streams.", ["service"])
CAPACITY = Gauge("crowdpulse_stream_capacity", "The most streams that this replica takes.", ["service"])
ENDED = Counter("crowdpulse_streams_ended", "Streams ended or refused, by status code.", ["service", "code"])

STEP = Histogram("crowdpulse_stage_step_seconds", "A stage's work on one tick.", ["stage"], buckets=SECONDS)

FRAMES = Counter("crowdpulse_frames", "Frames answered. Those skipped were dropped as stale.", ["handling"])
EVENTS = Counter("crowdpulse_events", "Events started.", ["kind"])
DELAY = Histogram(
    "crowdpulse_decision_delay_seconds",
    "From the arrival of the oldest frame of a response to the response.",
    ["mode"],
    buckets=SECONDS,
)
ROUND_TRIP = Histogram(
    "crowdpulse_stage_latency_seconds",
    "From a request to a stage to its response.",
    ["stage"],
    buckets=SECONDS,
)
SHARED = Counter(
    "crowdpulse_stage_shared_requests", "Requests to stages answered in a call with other cameras'."
)
REOPENED = Counter("crowdpulse_stage_reopens", "Streams that left a replica of a stage.", ["stage", "cause"])
MISSING = Gauge("crowdpulse_stage_missing_streams", "Streams that have no replica of the stage.", ["stage"])


class Census:
    """Counts the streams that have each set of labels, and drops a series when none has."""

    def __init__(self, name: str, help_text: str, labels: list[str]) -> None:
        self._gauge = Gauge(name, help_text, labels)
        self._counts: Tally[tuple[str, ...]] = Tally()
        self._lock = threading.Lock()

    def move(self, before: Iterable[tuple[str, ...]], now: Iterable[tuple[str, ...]]) -> None:
        change = Tally(now)
        change.subtract(before)
        with self._lock:
            for labels, step in change.items():
                self._counts[labels] += step
                self._gauge.labels(*labels).set(self._counts[labels])
                if not self._counts[labels]:
                    del self._counts[labels]
                    self._gauge.remove(*labels)


CAMERA_STATES = Census("crowdpulse_camera_state", "Streams of the camera in this state.", ["camera", "state"])
VERSIONS = Census(
    "crowdpulse_model_streams", "Streams that use this version of a stage.", ["stage", "version"]
)
