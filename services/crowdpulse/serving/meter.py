"""One gateway stream's part in the metrics and the log."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any

from crowdpulse.serving import metrics
from crowdpulse.v1 import decision_pb2 as pb

log = logging.getLogger(__name__)


def _labels(enum: Any, prefix: str) -> dict[int, str]:
    return {number: name.removeprefix(prefix).lower() for name, number in enum.items() if number}


HANDLINGS = _labels(pb.Handling, "HANDLING_")
KINDS = _labels(pb.Kind, "KIND_")
STATES = _labels(pb.State, "STATE_")


@cache
def _frames_counter(handling: int) -> Any:
    return metrics.FRAMES.labels(HANDLINGS[handling])


def start_counters() -> None:
    """A rate misses the first rise of a series that did not exist before it."""
    for handling in HANDLINGS:
        _frames_counter(handling)
    for kind in KINDS.values():
        metrics.EVENTS.labels(kind)


class StreamMeter:
    def __init__(self, camera_id: str, live: bool) -> None:
        self._camera_id = camera_id
        self._delay = metrics.DELAY.labels("live" if live else "lossless")
        self._state: list[tuple[str, ...]] = []
        self._versions: list[tuple[str, ...]] = []

    def add(self, decisions: Sequence[pb.Decision], delay_seconds: float) -> None:
        self._delay.observe(delay_seconds)
        handlings = [decision.handling for decision in decisions]
        for handling in set(handlings):
            _frames_counter(handling).inc(handlings.count(handling))
        for event in (decision.event for decision in decisions if decision.event.phase == pb.PHASE_START):
            metrics.EVENTS.labels(KINDS.get(event.kind, "unspecified")).inc()
            log.info("Event %s started: %s", event.id, event.reason, extra={"camera_id": self._camera_id})
        last = decisions[-1]
        versions: list[tuple[str, ...]] = [(m.name, m.version) for m in last.methods if m.version]
        self._show([(self._camera_id, STATES[last.state])], versions or self._versions)

    def _show(self, state: list[tuple[str, ...]], versions: list[tuple[str, ...]]) -> None:
        if (state, versions) != (self._state, self._versions):
            metrics.CAMERA_STATES.move(self._state, state)
            metrics.VERSIONS.move(self._versions, versions)
            self._state, self._versions = state, versions

    def close(self) -> None:
        self._show([], [])
