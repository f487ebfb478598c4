"""Makes one stream's responses: decisions, and what its client needs to resume."""

import random
import time
from collections.abc import Iterator

from crowdpulse.errors import InputError
from crowdpulse.gateway.stream import MAX_BATCH_FRAMES, CameraStream
from crowdpulse.serving.backlog import Batch
from crowdpulse.serving.meter import StreamMeter
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1.decision_pb2 import METHOD_STATUS_JUDGING, METHOD_STATUS_LEARNING, Decision

CHECKPOINT_EVERY_SECONDS = {False: 3.0, True: 20.0}
"""Of the stream's time, by whether any method judges yet: the learning that a crash can lose."""
EARLIEST_SHARE = 0.75
"""Of that time, for a live stream, so that cameras opened together do not stall together."""


class Responder:
    def __init__(self, stream: CameraStream, meter: StreamMeter, live: bool) -> None:
        self._stream, self._meter = stream, meter
        self._interval_share = random.uniform(EARLIEST_SHARE, 1) if live else 1.0
        self._saves_profile = stream.plan.saves_profile
        self._checkpoint_seconds = stream.progress().time_seconds
        self._judging: set[str] = set()

    def greeting(self) -> pb.WatchResponse:
        return pb.WatchResponse(plan=self._stream.plan, progress=self._stream.progress())

    def answer(self, batch: Batch) -> Iterator[pb.WatchResponse]:
        """If a frame is bad, those before it are answered first."""
        for start in range(0, len(batch.frames), MAX_BATCH_FRAMES):
            decisions: list[Decision] = []
            try:
                for decision in self._stream.judge(
                    batch.frames[start : start + MAX_BATCH_FRAMES], batch.stale - start, batch.behind
                ):
                    decisions.append(decision)
            except InputError:
                if decisions:
                    yield pb.WatchResponse(decisions=decisions)
                raise
            response = pb.WatchResponse(decisions=decisions, progress=self._stream.progress())
            if self._checkpoint_due(decisions[-1]):
                response.checkpoint.CopyFrom(self._stream.checkpoint())
            self._meter.add(decisions, time.monotonic() - batch.arrived_at)
            yield self._with_changed_plan(response)

    def farewell(self) -> pb.WatchResponse:
        """Closes the stream first, so that whoever resumes it finds its profile saved and its camera free."""
        checkpoint = self._stream.checkpoint()
        self._stream.close()
        return self._with_changed_plan(pb.WatchResponse(checkpoint=checkpoint))

    def _checkpoint_due(self, last: Decision) -> bool:
        """Also as soon as a method has learned, so that no crash makes it learn again."""
        statuses = [(method.name, method.status) for method in last.methods]
        judging = {name for name, status in statuses if status == METHOD_STATUS_JUDGING}
        waited_seconds = last.time_seconds - self._checkpoint_seconds
        self._judging -= {name for name, status in statuses if status == METHOD_STATUS_LEARNING}
        interval_seconds = self._interval_share * CHECKPOINT_EVERY_SECONDS[bool(self._judging)]
        if judging <= self._judging and waited_seconds < interval_seconds:
            return False
        self._judging |= judging
        self._checkpoint_seconds = last.time_seconds
        return True

    def _with_changed_plan(self, response: pb.WatchResponse) -> pb.WatchResponse:
        if self._saves_profile != self._stream.plan.saves_profile:
            self._saves_profile = self._stream.plan.saves_profile
            response.plan.CopyFrom(self._stream.plan)
        return response
