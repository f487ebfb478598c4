"""Keeps one camera's stream open, on whichever gateway will have it, until every frame is answered."""

import logging
import math
import random
import threading
import time
from collections import deque
from collections.abc import Sequence

from crowdpulse.client.call import BrokenCallError, Call, Code
from crowdpulse.client.packing import check_sizes, packed, without_pixels, without_profile
from crowdpulse.client.replicas import Replicas, next_move_time
from crowdpulse.errors import InputError, UnavailableError
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1.decision_pb2 import Decision

Gateways = Replicas[pb.WatchRequest, pb.WatchResponse]
WatchCall = Call[pb.WatchRequest, pb.WatchResponse]

WINDOW_FRAMES = 128
"""Unanswered frames. Past this, a lossless sender waits, and a live one stops keeping the oldest pixels."""
OPEN_SECONDS = 60.0  # the gateway may itself be waiting for stages that hang
PAUSE_SECONDS = (0.05, 1.0)  # between attempts: the first, and the longest

log = logging.getLogger(__name__)


class Connection:
    """A thread reads the responses. `changed` guards everything, and is notified of each change."""

    def __init__(self, gateways: Gateways, settings: pb.StreamSettings, retry_seconds: float) -> None:
        self._gateways, self._retry_seconds = gateways, retry_seconds
        self._settings = without_profile(settings)
        self._profile, self._position = settings.checkpoint.profile, self._settings.checkpoint
        self._key = random.getrandbits(32)
        self.live = settings.mode == pb.MODE_LIVE
        self.changed = threading.Condition()
        self.unanswered: deque[pb.Frame] = deque()
        self._held: list[pb.Frame] = []
        """The newest of those, if they have not been sent. See `_send_or_hold`."""
        self.decisions: deque[Decision] = deque()
        self.plan = pb.StreamPlan()
        self.error: Exception | None = None
        self.ended = self._finishing = False
        self._failing_since: float | None = None
        self._call: WatchCall | None = None
        self._reading = self._open()
        threading.Thread(target=self._run, daemon=True).start()

    def send(self, frames: Sequence[pb.Frame]) -> None:
        check_sizes(frames)
        with self.changed:
            self.changed.wait_for(lambda: self.live or self.ended or len(self.unanswered) < WINDOW_FRAMES)
            if self.ended or self._finishing:
                raise self.error or InputError("The stream is closed. Open another.")
            if self._call and not self.unanswered:
                self._expect_answer(self._call)
            for frame in frames:
                self.unanswered.append(frame)
                if self.live and len(self.unanswered) > WINDOW_FRAMES:
                    old = self.unanswered[-WINDOW_FRAMES - 1]
                    self.unanswered[-WINDOW_FRAMES - 1] = without_pixels(old)
            if self._call is None:
                self.changed.notify_all()
            else:
                self._held += frames
                self._send_or_hold(self._call)

    def _send_or_hold(self, call: WatchCall) -> None:
        """Frames between ticks wait while an answer is owed, as they would in the gateway, and share a message."""
        owed = len(self.unanswered) > len(self._held)
        if owed and not self._finishing and not any(frame.WhichOneof("content") for frame in self._held):
            return
        for request in packed(self._held):
            call.send(request)
        self._held = []

    def finish(self) -> None:
        with self.changed:
            self._finishing = True
            if self._call:
                self._expect_answer(self._call)
                self._send_or_hold(self._call)
                self._call.finish()
            self.changed.notify_all()

    def cancel(self) -> None:
        with self.changed:
            self.ended = True
            self._reading.cancel()
            self.changed.notify_all()

    def checkpoint(self) -> pb.Checkpoint:
        with self.changed:
            checkpoint = pb.Checkpoint()
            checkpoint.CopyFrom(self._position)
            checkpoint.profile = self._profile
            return checkpoint

    def _run(self) -> None:
        try:
            while self._read_to_the_end() and self._reopen():
                pass
        except Exception as error:  # raised again in the caller's thread
            self.error = error
        with self.changed:
            self.ended = True
            self.changed.notify_all()

    def _read_to_the_end(self) -> bool:
        """Whether the stream should go on elsewhere."""
        call, failed = self._reading, False
        move_at = next_move_time()
        try:
            while (response := call.read()) is not None:
                self._take(response, call)
                if self.live and time.monotonic() >= move_at:
                    move_at = next_move_time()
                    self._move_if_better(call)
        except BrokenCallError as error:
            failed = error.code != Code.DEADLINE_EXCEEDED
            if failed and not self.ended:
                log.info("%s Resuming.", error)
                self._give_up_in_time(error)
        finally:
            with self.changed:
                self._call = None
            self._gateways.release(call, failed)
        with self.changed:  # an idle stream is not reopened until it has something to send
            self.changed.wait_for(lambda: self.unanswered or self._finishing or self.ended)
            return bool(self.unanswered) and not self.ended

    def _move_if_better(self, call: WatchCall) -> None:
        if self._gateways.should_move(call):
            with self.changed:
                self._call = None
                call.finish()  # the gateway answers what it has, and ends with a checkpoint

    def _take(self, response: pb.WatchResponse, call: WatchCall) -> None:
        with self.changed:
            if response.HasField("plan"):
                self.plan = response.plan
            if response.HasField("checkpoint"):
                self._profile = response.checkpoint.profile
            if response.HasField("progress"):
                self._position = response.progress
            for decision in response.decisions:
                self.unanswered.popleft()
                self.decisions.append(decision)
                self._failing_since = None
            if self._held and call is self._call:
                self._send_or_hold(call)
            self._expect_answer(call)
            if not self.unanswered and not self._finishing and call is self._call:
                call.deadline = math.inf
            self.changed.notify_all()

    def _expect_answer(self, call: WatchCall) -> None:
        call.expect(self.plan.max_silent_seconds or math.inf)

    def _reopen(self) -> bool:
        while not self.ended:
            if self._failing_since is not None:  # the pause grows with the outage
                pause = min(max(time.monotonic() - self._failing_since, PAUSE_SECONDS[0]), PAUSE_SECONDS[1])
                time.sleep(pause * random.uniform(0.5, 1))
            try:
                self._open()
                return True
            except UnavailableError as error:
                self._give_up_in_time(error)
        return False

    def _give_up_in_time(self, error: UnavailableError) -> None:
        self._failing_since = self._failing_since or time.monotonic()
        if time.monotonic() - self._failing_since >= self._retry_seconds:
            raise UnavailableError(
                f"The stream could not be resumed within {self._retry_seconds:g} s. {error}"
            )

    def _open(self) -> WatchCall:
        first = pb.WatchRequest(settings=self._settings)
        first.settings.checkpoint.CopyFrom(self.checkpoint())
        call, response = self._gateways.open(first, self._key, OPEN_SECONDS)
        with self.changed:
            self._call = self._reading = call
            self._held = list(self.unanswered)
            self._take(response, call)
            if self._finishing:
                call.finish()
            if self.ended:
                call.cancel()
        return call
