"""Lets the ticks of several live cameras share one message to a stage.

A message costs more than most stages' work on a tick, and a stage that takes ticks in a row has warm caches.
Sharing is only a short cut: a request that it fails to get answered goes on the camera's own stream.
"""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from queue import SimpleQueue
from typing import Any

from crowdpulse.serving import metrics
from crowdpulse.serving.reopening import StageStream
from crowdpulse.v1 import stage_pb2 as pb

GATHER_SECONDS_PER_CAMERA = 0.0025
MAX_GATHER_SECONDS = 0.03
"""How long a tick waits for others to set out with: longer as the gateway gets busier, up to a third of a tick."""
MIN_CAMERAS = 4  # with fewer, a tick would seldom find company
MAX_RIDERS = 8  # more would save little, and keep the stages from working at the same time
STRAGGLER_SECONDS = 0.02  # the most that a camera with a slow or lost replica holds the others up


class Parcel:
    """One camera's request to one stage."""

    def __init__(self, stream: StageStream, request: pb.RunRequest, first_in_line: bool) -> None:
        self.stream, self.request = stream, request
        self.may_share = first_in_line and bool(stream.ticket)
        """A shared call could overtake an earlier request that is still on the camera's own stream."""
        self._outcome: SimpleQueue[pb.RunResponse | None] = SimpleQueue()

    def deliver(self, response: pb.RunResponse) -> None:
        self._outcome.put(response)

    def send_alone(self) -> None:
        self.stream.call.send(self.request)
        self._outcome.put(None)

    def response(self) -> pb.RunResponse | None:
        """Waits. None if the response is to be read from the camera's own stream."""
        return self._outcome.get()


class Convoy:
    """The cameras that make one hop together. The first to board waits for the rest, and sends for all."""

    def __init__(self, seats: int, wait_seconds: float) -> None:
        self._seats, self._wait_seconds = seats, wait_seconds
        self._riders: list[Sequence[Parcel]] = []
        self._lock = threading.Lock()
        self._full = threading.Event()
        self.closed = False
        self.onward: Convoy | None = None
        """The same cameras' next hop. It is set before any of their parcels has an outcome."""

    def board(self, parcels: Sequence[Parcel], deadline_seconds: float) -> bool:
        """False if it is too late."""
        with self._lock:
            if self.closed:
                return False
            self._riders.append(parcels)
            leads = len(self._riders) == 1
            if len(self._riders) == self._seats:
                self.closed = True
                self._full.set()
        if leads:
            self._full.wait(self._wait_seconds)
            self._depart(deadline_seconds)
        return True

    def _depart(self, deadline_seconds: float) -> None:
        with self._lock:
            self.closed = True
            riders, self._riders = self._riders, []
        if len(riders) > 1:
            self.onward = Convoy(len(riders), STRAGGLER_SECONDS)
        by_replica = defaultdict(list)
        for parcels in riders:
            for parcel in parcels:
                by_replica[parcel.stream.call.where].append(parcel)
        for parcels in by_replica.values():
            _send(parcels, deadline_seconds)


def _send(parcels: Sequence[Parcel], deadline_seconds: float) -> None:
    """To one replica."""
    if len(parcels) == 1:
        parcels[0].send_alone()
        return
    together = pb.RunTogetherRequest()
    for parcel in parcels:
        together.requests.add(ticket=parcel.stream.ticket, request=parcel.request)
    pending = parcels[0].stream.run_together(together, timeout=deadline_seconds)
    pending.add_done_callback(partial(_hand_out, parcels))


def _hand_out(parcels: Sequence[Parcel], pending: Any) -> None:
    responses = None if pending.exception() else pending.result().responses
    for parcel in parcels:
        if responses is not None and parcel.stream.ticket in responses:
            metrics.SHARED.inc()
            parcel.deliver(responses[parcel.stream.ticket])
            continue
        if responses is not None:  # it is leaving, or a proxy leads to another replica
            parcel.stream.ticket = ""
        parcel.send_alone()


class Departures:
    """Where one gateway's live cameras find their first convoy."""

    def __init__(self) -> None:
        self.cameras: set[object] = set()
        self._boarding: Convoy | None = None
        self._lock = threading.Lock()

    def next_convoy(self) -> Convoy | None:
        if (count := len(self.cameras)) < MIN_CAMERAS:
            return None
        with self._lock:
            if self._boarding is None or self._boarding.closed:
                wait_seconds = min(count * GATHER_SECONDS_PER_CAMERA, MAX_GATHER_SECONDS)
                self._boarding = Convoy(min(count, MAX_RIDERS), wait_seconds)
            return self._boarding
