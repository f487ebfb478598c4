"""Opens a camera's stream to a stage, and looks for another replica while the camera goes on without one."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from crowdpulse.client.call import Call
from crowdpulse.client.replicas import Replicas
from crowdpulse.errors import CrowdpulseError
from crowdpulse.v1 import stage_pb2 as pb
from crowdpulse.v1.stage_pb2_grpc import StageServiceStub

StageReplicas = Replicas[pb.RunRequest, pb.RunResponse]

OPEN_SECONDS = 10.0
PAUSE_SECONDS = 0.25


@dataclass(slots=True)
class StageStream:
    call: Call[pb.RunRequest, pb.RunResponse]
    ticket: str
    """Names the stream in a shared call; empty if it is not to share one."""
    run_together: Callable[..., Any]
    """Starts a shared call to the same replica."""


def open_stage_stream(replicas: StageReplicas, opening: pb.RunRequest, key: int) -> StageStream:
    call, response = replicas.open(opening, key, OPEN_SECONDS)
    start = StageServiceStub(call.channel).RunTogether.future
    return StageStream(call, response.ticket, partial(start, metadata=replicas.security.metadata))


class Reopening:
    def __init__(self, replicas: StageReplicas, opening: pb.RunRequest, key: int) -> None:
        self._replicas = replicas
        self._stream: StageStream | None = None
        self._over = threading.Event()
        self._lock = threading.Lock()
        threading.Thread(target=self._search, args=(opening, key), daemon=True).start()

    def _search(self, opening: pb.RunRequest, key: int) -> None:
        while not self._over.is_set():
            try:
                stream = open_stage_stream(self._replicas, opening, key)
            except CrowdpulseError:
                self._over.wait(PAUSE_SECONDS)
                continue
            with self._lock:
                if self._over.is_set():
                    self._replicas.release(stream.call)
                self._stream = stream
                self._over.set()

    def result(self, within_seconds: float) -> StageStream | None:
        self._over.wait(within_seconds)
        return self._stream

    def abandon(self) -> None:
        with self._lock:
            self._over.set()
            if self._stream:
                self._replicas.release(self._stream.call)
