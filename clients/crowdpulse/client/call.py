"""One open stream to one replica."""

import math
import re
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

import grpc

from crowdpulse.errors import CrowdpulseError, InputError, UnavailableError

Request = TypeVar("Request")
Response = TypeVar("Response")

Code = grpc.StatusCode
WORTH_RETRYING = {
    Code.UNAVAILABLE,
    Code.DEADLINE_EXCEEDED,
    Code.RESOURCE_EXHAUSTED,
    Code.CANCELLED,
    Code.INTERNAL,
    Code.UNKNOWN,
}
# What gRPC puts before the cause of a failed connection. It says nothing that `where` does not.
PREAMBLE = re.compile(r"^failed to connect to all addresses; last error: \w+: (ipv[46]:\S+: )?")


class BrokenCallError(UnavailableError):
    """The stream has ended, and might do better on another replica, or later."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def translated(error: grpc.RpcError, where: str) -> CrowdpulseError:
    code, details = error.code(), PREAMBLE.sub("", (error.details() or "").partition("\n")[0])
    if code == Code.INVALID_ARGUMENT:
        return InputError(details)
    if code == Code.UNIMPLEMENTED:  # gRPC says only "Method not found!"
        details = "another kind of service answers there. Check the address."
    if code in WORTH_RETRYING:
        return BrokenCallError(code, f"{where}: {details}")
    return CrowdpulseError(f"{where}: {details}")


class Call(Generic[Request, Response]):
    """Sending never blocks. gRPC cannot time out one read, so a watchdog cancels a call past its deadline."""

    def __init__(self, start: Callable[..., Any], channel: grpc.Channel, where: str, key: int) -> None:
        self.channel, self.where, self.key = channel, where, key
        self.deadline = math.inf
        self._outbox: SimpleQueue[Request | None] = SimpleQueue()
        self._responses = start(iter(self._outbox.get, None))
        self.cancelled = False

    def send(self, request: Request) -> None:
        self._outbox.put(request)

    def finish(self) -> None:
        """Says that no more requests will come."""
        self._outbox.put(None)

    def expect(self, within_seconds: float) -> None:
        self.deadline = time.monotonic() + within_seconds

    def read(self) -> Response | None:
        """None once the stream has ended well."""
        try:
            response: Response | None = next(self._responses, None)
        except grpc.RpcError as error:
            # The error is the call itself: its traceback would keep every caller's frame until a collection.
            error.__traceback__ = None
            if self.cancelled:
                raise BrokenCallError(Code.UNAVAILABLE, f"{self.where}: it did not answer in time.") from None
            raise translated(error, self.where) from None
        return response

    def ask(self, within_seconds: float) -> Response:
        """Reads a response that is owed."""
        self.expect(within_seconds)
        response = self.read()
        self.deadline = math.inf
        if response is None:
            raise BrokenCallError(Code.UNAVAILABLE, f"{self.where}: it ended the stream early.")
        return response

    def cancel(self) -> None:
        self.cancelled = True
        self._responses.cancel()
        self.finish()
