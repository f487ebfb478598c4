"""The requests of one stream, read on a thread, so that its handler can also notice idleness and draining."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

import grpc

from crowdpulse.errors import CrowdpulseError

Request = TypeVar("Request")


class EndOfStreamError(CrowdpulseError):
    """The service ends the stream, with this status."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class LeaveError(EndOfStreamError):
    """Nothing is wrong with the stream, which should be given what it needs to resume."""


def draining() -> LeaveError:
    return LeaveError(
        grpc.StatusCode.UNAVAILABLE, "This replica is handing its streams over. Resume on another."
    )


class Inbox(Generic[Request]):
    """Holds one request at a time, so a sender that is too fast is slowed down."""

    def __init__(self, idle_seconds: float, leave_at: float) -> None:
        self._idle_seconds, self._leave_at = idle_seconds, leave_at
        self._changed = threading.Condition()
        self._requests: deque[Request] = deque()
        self._finished = self._closed = self._cancelled = False
        self._error: CrowdpulseError | None = None
        self._idle_at = math.inf

    def read_from(self, requests: Iterator[Request]) -> None:
        threading.Thread(target=self._read, args=(requests,), daemon=True).start()

    def _read(self, requests: Iterator[Request]) -> None:
        try:
            for request in requests:
                with self._changed:
                    self._add(request)
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._closed or not self._full())
                    if self._closed:
                        return
        except grpc.RpcError:
            self._cancelled = True
        except CrowdpulseError as error:
            self._error = error
        finally:
            with self._changed:
                self._finished = True
                self._changed.notify_all()

    def _add(self, request: Request) -> None:
        self._requests.append(request)

    def _full(self) -> bool:
        return len(self._requests) > 1

    def _holds_any(self) -> bool:
        return bool(self._requests)

    def take(self) -> Request | None:
        """None once the caller has sent its last."""
        with self._changed:
            return self._requests.popleft() if self._wait() else None

    def _wait(self) -> bool:
        """Whether there is anything to take. Called with the lock held."""
        self._idle_at = time.monotonic() + self._idle_seconds
        while not (in_time := self._holds_any() or self._finished or self._closed):
            if (left_seconds := self._idle_at - time.monotonic()) <= 0:
                break
            self._changed.wait(left_seconds)
        if self._cancelled:
            raise EndOfStreamError(grpc.StatusCode.CANCELLED, "The stream was cancelled.")
        if self._must_leave():
            raise draining()
        if not in_time:
            raise LeaveError(
                grpc.StatusCode.DEADLINE_EXCEEDED,
                f"Nothing came for {self._idle_seconds:g} s. Send frames more often, or resume when there are more.",
            )
        if not self._holds_any() and self._error:
            error, self._error = self._error, None
            try:
                raise error
            finally:
                del error  # a cycle through this frame would keep the stream's memory until a collection
        if self._full():
            self._changed.notify_all()
        return self._holds_any()

    def _must_leave(self) -> bool:
        return self._closed or time.monotonic() >= self._leave_at

    def keep_open(self) -> bool:
        """Notes a request that came by another way. False if the stream is to leave instead."""
        self._idle_at = time.monotonic() + self._idle_seconds
        return not self._must_leave()

    def cancel(self) -> None:
        """The caller has gone, so there is nobody to hand over to."""
        self._cancelled = True
        self.close()

    def close(self) -> None:
        """Tells the handler to leave, and lets the thread go."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
