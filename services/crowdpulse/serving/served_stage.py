"""One camera's stage in a service, which takes requests from its own stream and from shared calls."""

import threading
import time
from contextlib import AbstractContextManager
from typing import Any

from crowdpulse.serving import metrics
from crowdpulse.serving.catalogue import record_types
from crowdpulse.serving.codec import from_record, to_record
from crowdpulse.stage.interface import Stage, Tick
from crowdpulse.v1 import stage_pb2 as pb


class ServedStage:
    """A request that comes both ways is run once."""

    def __init__(self, name: str, stage: Stage[Any, Any], turn: AbstractContextManager[Any]) -> None:
        """It works on a request only during its `turn`."""
        self._name, self._stage, self._turn = name, stage, turn
        self._input_type = record_types(name)[0]
        self._step_seconds = metrics.STEP.labels(name)
        self._lock = threading.Lock()
        self._last_number = 0
        self._shared_outcome: pb.RunResponse | Exception | None = None
        """Of the last request, if a shared call brought it."""
        self._closed = False
        self._version = stage.version
        metrics.VERSIONS.move([], [(name, self._version)])

    def answer(self, request: pb.RunRequest) -> pb.RunResponse:
        """For the camera's own stream."""
        with self._lock:
            outcome, self._shared_outcome = self._shared_outcome, None
            if isinstance(outcome, Exception):
                raise outcome
            return outcome if outcome and request.number == self._last_number else self._run(request)

    def try_answer(self, request: pb.RunRequest) -> pb.RunResponse | None:
        """For a shared call. An error is kept for the camera's own stream, so that it ends that one alone."""
        if not self._lock.acquire(blocking=False):
            return None
        try:
            if self._closed or request.number <= self._last_number:
                return None
            self._shared_outcome = self._run(request)
            return self._shared_outcome
        except Exception as error:
            self._shared_outcome, self._closed = error, True
            return None
        finally:
            self._lock.release()

    def _run(self, request: pb.RunRequest) -> pb.RunResponse:
        self._last_number = request.number
        response = pb.RunResponse()
        with self._turn:
            for step in request.ticks:
                tick, record = from_record(Tick, step.tick), from_record(self._input_type, step.input)
                start = time.perf_counter()
                result = self._stage.step(tick, record)
                self._step_seconds.observe(time.perf_counter() - start)
                to_record(result, response.results.add())
        if request.wants_snapshot:
            to_record(self._stage.snapshot(), response.snapshot)
        if (version := self._stage.version) != self._version:
            metrics.VERSIONS.move([(self._name, self._version)], [(self._name, version)])
            self._version = version
        return response

    def farewell(self) -> pb.RunResponse:
        with self._lock:
            self._closed = True
            return pb.RunResponse(snapshot=to_record(self._stage.snapshot()), leaving=True)

    def close(self) -> None:
        with self._lock:
            self._closed, self._shared_outcome = True, None
            metrics.VERSIONS.move([(self._name, self._version)], [])
