"""The replicas of one service: finds them, watches their health, and spreads streams over them."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Generic

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from crowdpulse.client.addresses import Address, parse_target
from crowdpulse.client.call import BrokenCallError, Call, Code, Request, Response, translated
from crowdpulse.client.security import Security
from crowdpulse.client.transport import open_channel
from crowdpulse.errors import CrowdpulseError, UnavailableError

SURVEY_EVERY_SECONDS = 2.0
MOVE_EVERY_SECONDS = 5.0
WATCHDOG_EVERY_SECONDS = 0.1
HEALTH_TIMEOUT_SECONDS = 3.0
SUSPECT_TIMEOUT_SECONDS = 0.3  # so that a replica known to be unwell does not hold up a stream for long
SHUN_SECONDS = 60.0  # a replica that is healthy but refuses streams is not moved to for this long


def next_move_time() -> float:
    """When to look for a better replica. Streams that looked together would all move to the same one."""
    return time.monotonic() + MOVE_EVERY_SECONDS * random.uniform(0.6, 1)


class Replica:
    def __init__(self, channel: grpc.Channel, where: str) -> None:
        self.channel, self.where = channel, where
        self.calls: set[Call[Any, Any]] = set()
        self.healthy = True
        self.failed_at = self.shunned_until = 0.0
        self._health = health_pb2_grpc.HealthStub(channel)

    @property
    def welcoming(self) -> bool:
        return self.healthy and time.monotonic() >= self.shunned_until

    def check(self, within_seconds: float) -> None:
        """Raises unless it serves. A proxy need not pass health checks on."""
        try:
            status = self._health.Check(health_pb2.HealthCheckRequest(), timeout=within_seconds).status
        except grpc.RpcError as error:
            self.healthy = error.code() == Code.UNIMPLEMENTED
            if not self.healthy:
                raise translated(error, self.where) from None
            return
        self.healthy = status == health_pb2.HealthCheckResponse.SERVING
        if not self.healthy:
            raise BrokenCallError(Code.UNAVAILABLE, f"{self.where}: it is stopping.")


class Replicas(Generic[Request, Response]):
    """A stream goes where this process has fewest. Its key breaks ties, so that many processes spread out too."""

    def __init__(
        self, service: str, target: str, security: Security, method: Callable[[grpc.Channel], Any]
    ) -> None:
        self._service, self.security, self._method = service, security, method
        self._names = parse_target(target)
        self._replicas: dict[Address, Replica] = {}
        self._retired: list[Replica] = []
        self._lock = threading.RLock()
        self._closed = threading.Event()
        with suppress(UnavailableError):  # its name may appear later
            self._resolve(healthy=True)
        for chore in (self._survey, self._cancel_overdue):
            threading.Thread(target=chore, daemon=True).start()

    def open(
        self, first: Request, key: int, within_seconds: float
    ) -> tuple[Call[Request, Response], Response]:
        """A stream on the best replica that will take it, and the response to its first request."""
        if not self._replicas:
            self._resolve(healthy=True)
        failures: list[BrokenCallError] = []
        for replica in self._ranked(key):
            try:
                return self._open_on(replica, first, key, within_seconds)
            except BrokenCallError as error:
                failures.append(BrokenCallError(error.code, str(error)))
                if error.code == Code.RESOURCE_EXHAUSTED:
                    replica.shunned_until = time.monotonic() + SHUN_SECONDS
        raise (
            failures.pop(0) if failures else UnavailableError(f"The connection to {self._service} is closed.")
        )

    def _open_on(
        self, replica: Replica, first: Request, key: int, within_seconds: float
    ) -> tuple[Call[Request, Response], Response]:
        replica.check(HEALTH_TIMEOUT_SECONDS if replica.healthy else SUSPECT_TIMEOUT_SECONDS)
        start = partial(self._method(replica.channel), metadata=self.security.metadata)
        call = Call[Request, Response](start, replica.channel, replica.where, key)
        with self._lock:
            replica.calls.add(call)
        try:
            call.send(first)
            return call, call.ask(within_seconds)
        except BaseException:
            self.release(call)
            raise

    def release(self, call: Call[Request, Response], failed: bool = False) -> None:
        """Ends a stream. A replica that failed it goes last, until it passes a health check."""
        call.cancel()
        with self._lock:
            for replica in (*self._replicas.values(), *self._retired):
                if call in replica.calls:
                    replica.calls.remove(call)
                    if failed:
                        replica.healthy, replica.failed_at = False, time.monotonic()

    def should_move(self, call: Call[Request, Response]) -> bool:
        """Whether the stream would open on another replica now, as when one has been added."""
        ranked = self._ranked(call.key, call)
        return bool(ranked) and ranked[0].welcoming and call not in ranked[0].calls

    def _ranked(self, key: int, own: Call[Request, Response] | None = None) -> list[Replica]:
        def rank(replica: Replica) -> tuple[bool, float, int, int]:
            here = own in replica.calls
            avoided = not (here or replica.welcoming)
            return (
                avoided,
                avoided * replica.failed_at,
                len(replica.calls) - here,
                hash(f"{key} {replica.where}"),
            )

        with self._lock:
            return sorted(self._replicas.values(), key=rank)

    def _resolve(self, healthy: bool) -> None:
        found: dict[Address, Address] = {}
        for name in self._names:
            try:
                found |= dict.fromkeys(name.resolve(), name)
            except UnavailableError:
                if not found and name is self._names[-1]:
                    raise
        with self._lock:
            if self._closed.is_set():
                return
            for address in found.keys() - self._replicas.keys():
                channel = open_channel(address, found[address], self.security)
                self._replicas[address] = Replica(channel, f"The {self._service} service at {address}")
                self._replicas[address].healthy = healthy
            self._retired += [self._replicas.pop(address) for address in self._replicas.keys() - found.keys()]
            self._retired = [replica for replica in self._retired if replica.calls]

    def _survey(self) -> None:
        while not self._closed.wait(SURVEY_EVERY_SECONDS):
            with suppress(CrowdpulseError):  # the addresses last found go on serving
                self._resolve(healthy=False)
            replicas = self._ranked(0)
            for replica in replicas:
                if len(replicas) > 1 or not replica.healthy:
                    with suppress(CrowdpulseError):
                        replica.check(HEALTH_TIMEOUT_SECONDS)

    def _calls(self) -> list[Call[Any, Any]]:
        with self._lock:
            return [call for replica in (*self._replicas.values(), *self._retired) for call in replica.calls]

    def _cancel_overdue(self) -> None:
        while not self._closed.wait(WATCHDOG_EVERY_SECONDS):
            now = time.monotonic()
            for call in self._calls():
                if now > call.deadline:
                    call.cancel()

    def close(self) -> None:
        """Cancels every stream. A channel closes when its last user lets go of it."""
        self._closed.set()
        with self._lock:
            for call in self._calls():
                call.cancel()
            self._replicas, self._retired = {}, []
