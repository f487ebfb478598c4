"""A link to a stage in another process, which outlives any one replica."""

import itertools
import logging
import random
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from crowdpulse.client.call import BrokenCallError, Code
from crowdpulse.client.replicas import next_move_time
from crowdpulse.errors import UnavailableError
from crowdpulse.gateway.links import MOTION
from crowdpulse.gateway.profile import newest_first
from crowdpulse.gateway.restoring import misfit
from crowdpulse.serving import metrics
from crowdpulse.serving.catalogue import record_types
from crowdpulse.serving.codec import from_record, to_record
from crowdpulse.serving.convoy import Parcel
from crowdpulse.serving.reopening import Reopening, StageReplicas, StageStream, open_stage_stream
from crowdpulse.serving.route import Route
from crowdpulse.stage.interface import VERDICT_LAG_TICKS, Snapshot, StageSettings, Tick
from crowdpulse.v1 import stage_pb2 as pb

PATIENCE_SECONDS = {True: 0.5, False: 3.0}
"""By whether the stream is live: how long it waits for another replica before it goes on without."""
PROVING_TICKS = 3 * VERDICT_LAG_TICKS  # a stage has judged and learned with its profile by then
TRIES_PER_REQUEST = 3  # a tick that kills each replica it meets is given up

Step = tuple[Tick, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Sent:
    steps: Sequence[Step]
    wants_snapshot: bool
    warm_up: bool
    parcel: Parcel
    at: float


class RemoteLink:
    def __init__(
        self,
        name: str,
        settings: StageSettings,
        parts: Sequence[Snapshot],
        replicas: StageReplicas,
        route: Route,
    ) -> None:
        self._name, self._settings, self._replicas, self._route = name, settings, replicas, route
        self._result_type = record_types(name)[1]
        self._parts = tuple(parts)
        self._learned = bool(parts) and parts[0].complete
        self._unproven_ticks = PROVING_TICKS if route.from_checkpoint else 0
        """Until these are answered, a stage's failure is put down to the profile that the client brought."""
        self._key = random.getrandbits(32)
        self._numbers = itertools.count(1)
        self._unsent: list[Step] = []
        self._in_flight: deque[_Sent] = deque()
        self._answered: deque[Step] = deque(maxlen=VERDICT_LAG_TICKS)
        self._results: deque[Any] = deque()
        self._latest: Snapshot | None = None
        self._move_at = next_move_time()
        self._round_trip = metrics.ROUND_TRIP.labels(name)
        self._stream: StageStream | None = None
        self._reopening: Reopening | None = None
        try:
            self._stream = open_stage_stream(replicas, self._opening(), self._key)
        except UnavailableError as error:
            self._search("lost", str(error))
        route.packers.append(self._pack_unsent)

    def send(self, tick: Tick, record: Any) -> None:
        if not (self._unsent or self._in_flight or self._results):
            self._rejoin(0.0)
            self._move_if_better()
        if self._stream is None:
            self._results.append(None)
            return
        if len(self._unsent) == self._route.ticks_per_request and (parcel := self._pack_unsent()):
            parcel.send_alone()
        self._unsent.append((tick, record))

    def receive(self) -> Any:
        if not self._results:
            self._route.dispatch(first_hop=self._name == MOTION)
            self._await_answer()
        return self._results.popleft()

    def snapshot(self) -> Snapshot | None:
        """While the stage is lost, the last that it gave."""
        if self._stream:
            self._pack(self._stream, (), wants_snapshot=True).send_alone()
            self._await_answer()
        return self._latest

    def _pack_unsent(self) -> Parcel | None:
        if not (self._stream and self._unsent):
            return None
        steps, self._unsent = self._unsent, []
        return self._pack(self._stream, steps)

    def _pack(
        self, stream: StageStream, steps: Sequence[Step], wants_snapshot: bool = False, warm_up: bool = False
    ) -> Parcel:
        """The request counts as in flight from now."""
        request = pb.RunRequest(number=next(self._numbers), wants_snapshot=wants_snapshot)
        for tick, record in steps:
            step = request.ticks.add()
            to_record(tick, step.tick)
            to_record(record, step.input)
        parcel = Parcel(stream, request, first_in_line=not self._in_flight)
        self._in_flight.append(_Sent(steps, wants_snapshot, warm_up, parcel, time.monotonic()))
        return parcel

    def _await_answer(self) -> None:
        """To the oldest request, from this replica or the next; failing that, gives up every request."""
        for tries_left in reversed(range(TRIES_PER_REQUEST)):
            try:
                if self._read_answer():
                    return
                self._search("handover", "The replica is leaving.")
            except BrokenCallError as error:
                if error.code == Code.INTERNAL and self._unproven_ticks > 0:
                    raise misfit(self._name) from None
                self._search("lost", str(error))
            if not (tries_left and self._rejoin(PATIENCE_SECONDS[self._route.live])):
                break
        self._results.extend(None for sent in self._in_flight if not sent.warm_up for _ in sent.steps)
        self._in_flight.clear()
        self._answered.clear()

    def _read_answer(self) -> bool:
        """False if the replica leaves instead."""
        while self._stream:
            sent = self._in_flight[0]
            within_seconds = self._route.deadline_seconds * max(len(sent.steps), 1)
            response = sent.parcel.response() or self._stream.call.ask(within_seconds)
            if response.HasField("snapshot"):
                self._keep(from_record(Snapshot, response.snapshot))
            if response.leaving:
                break
            self._in_flight.popleft()
            if not sent.warm_up:
                self._round_trip.observe(time.monotonic() - sent.at)
                self._answered.extend(sent.steps)
                self._unproven_ticks -= len(sent.steps)
                self._results.extend(from_record(self._result_type, result) for result in response.results)
                return True
        return False

    def _keep(self, snapshot: Snapshot) -> None:
        self._latest, self._learned = snapshot, snapshot.complete
        if snapshot.arrays:
            self._parts = newest_first(snapshot, self._parts)

    def _opening(self) -> pb.RunRequest:
        parts = map(to_record, self._parts)
        opening = pb.StageOpening(stage=self._name, settings=to_record(self._settings), snapshots=parts)
        return pb.RunRequest(opening=opening)

    def _search(self, cause: str, why: str) -> None:
        level = logging.WARNING if cause == "lost" else logging.INFO
        log.log(level, "Reopening %s. %s", self._name, why, extra={"camera_id": self._route.camera_id})
        metrics.REOPENED.labels(self._name, cause).inc()
        metrics.MISSING.labels(self._name).inc()
        if self._stream:
            self._replicas.release(self._stream.call, failed=cause != "balance")
        self._stream, self._reopening = None, Reopening(self._replicas, self._opening(), self._key)

    def _rejoin(self, within_seconds: float) -> bool:
        """A snapshot holds no recent ticks, so the last second is played again, and its results are dropped."""
        if self._reopening is None or (stream := self._reopening.result(within_seconds)) is None:
            return False
        metrics.MISSING.labels(self._name).dec()
        self._stream, self._reopening = stream, None
        owed, self._in_flight = [sent for sent in self._in_flight if not sent.warm_up], deque()
        if self._learned and self._answered:  # a stage that is still learning would count that second twice
            self._pack(stream, list(self._answered), warm_up=True).send_alone()
        for sent in owed:
            self._pack(stream, sent.steps, sent.wants_snapshot).send_alone()
        return True

    def _move_if_better(self) -> None:
        """Only a live stream moves: a file's decisions must not depend on timing."""
        if not self._route.live or time.monotonic() < self._move_at:
            return
        self._move_at = next_move_time()
        if self._stream and self._replicas.should_move(self._stream.call):
            self.snapshot()
            if self._stream:
                self._search("balance", "Another replica has fewer streams.")
                self._rejoin(PATIENCE_SECONDS[True])

    def close(self) -> None:
        if self._stream:
            self._replicas.release(self._stream.call)
        if self._reopening:
            self._reopening.abandon()
            metrics.MISSING.labels(self._name).dec()
        self._stream = self._reopening = None
