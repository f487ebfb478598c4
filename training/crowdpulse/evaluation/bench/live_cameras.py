"""Plays one video to the services as many cameras."""

import heapq
import itertools
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from crowdpulse.client.remote import Client
from crowdpulse.client.session import decide
from crowdpulse.client.stream import Stream
from crowdpulse.errors import InputError
from crowdpulse.evaluation.bench.footprint import Footprint
from crowdpulse.evaluation.bench.inputs import FPS, TICKS_PER_SECOND, there_and_back
from crowdpulse.serving.cluster import Cluster
from crowdpulse.stage.presets import DEFAULT
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import Checkpoint
from crowdpulse.video.sampling import Picture, shrink
from crowdpulse.video.sources import open_source

LOOP_SECONDS = 10.0
WARM_UP_SECONDS = 1.0
LEAD_IN_SECONDS = 5.0  # before an incident: time for a backlog to build up
INCIDENT_SECONDS = 3.0

Seen = Callable[[int, pb.Decision, float], None]
"""Gets each decision, with the number of its camera and the time that its frame was due."""


def judged_by_all(decision: pb.Decision) -> bool:
    judging = all(method.status == pb.METHOD_STATUS_JUDGING for method in decision.methods)
    return judging and decision.handling == pb.HANDLING_ANALYSED


class LiveCameras:
    """Cameras that have already learned the video. Their frames are decoded and shrunk beforehand."""

    def __init__(self, video: str | Path, methods: Sequence[str], client: Client) -> None:
        self._methods = methods
        with open_source(str(video)) as source, client.watch(methods=methods) as stream:
            judged = [
                (decision.time_seconds, decision.event.phase)
                for decision in decide(stream, source.frames())
                if judged_by_all(decision)
            ]
        if not judged:
            raise InputError(f"{video} ended before learning did. Pass a longer video.")
        self._learned = Checkpoint(profile=stream.checkpoint().profile)
        self.calm = there_and_back(_pictures(video, 0.0, LOOP_SECONDS))
        self.incident: list[Picture] = []
        """The first event of a run that skips nothing, after its lead-in. Empty if there is none."""
        starts = (at for at, phase in judged if phase == pb.PHASE_START and at >= LEAD_IN_SECONDS)
        if (onset := next(starts, None)) is not None:
            self.incident = _pictures(video, onset - LEAD_IN_SECONDS, LEAD_IN_SECONDS + INCIDENT_SECONDS)

    def open(self, client: Client, live: bool = True) -> Stream:
        return client.watch(live=live, methods=self._methods, checkpoint=self._learned)

    def play(
        self,
        client: Client,
        count: int,
        go_on: Callable[[float], bool],
        seen: Seen,
        pictures: Sequence[Picture] = (),
    ) -> None:
        """In real time, while `go_on(seconds played)`."""
        pictures = pictures or self.calm

        def read(number: int) -> None:
            for decision in streams[number]:
                seen(number, decision, dues[number] + decision.frame_index / FPS)

        with ExitStack() as stack:
            streams = [stack.enter_context(self.open(client)) for _ in range(count)]
            start = time.monotonic()
            # Cameras are not in step, so their ticks are spread over the gap between two.
            dues = [start + number / (count * TICKS_PER_SECOND) for number in range(count)]
            readers = [threading.Thread(target=read, args=(number,)) for number in range(count)]
            for reader in readers:
                reader.start()
            queue = [(due, number, 0) for number, due in enumerate(dues)]
            while go_on(queue[0][0] - start):
                due, number, index = queue[0]
                if (early_seconds := due - time.monotonic()) > 0:
                    time.sleep(early_seconds)
                streams[number].send(pictures[index % len(pictures)], index / FPS)
                heapq.heapreplace(queue, (due + 1 / FPS, number, index + 1))
        for reader in readers:
            reader.join()

    def play_metered(
        self,
        cluster: Cluster,
        client: Client,
        count: int,
        seconds: float,
        seen: Seen,
        pictures: Sequence[Picture] = (),
    ) -> tuple[Footprint, Footprint]:
        """The footprints after a warm-up and `seconds` later, with the streams still open."""
        readings: list[Footprint] = []

        def go_on(played_seconds: float) -> bool:
            if played_seconds >= WARM_UP_SECONDS + len(readings) * seconds:
                readings.append(Footprint.of(cluster))
            return len(readings) < 2

        self.play(client, count, go_on, seen, pictures)
        return readings[0], readings[1]


def _pictures(video: str | Path, start_seconds: float, seconds: float) -> list[Picture]:
    """At FPS whatever the video's own rate, so that people move at the pace that was learned."""
    pictures: list[Picture] = []
    with open_source(str(video)) as source:
        frames = itertools.takewhile(lambda f: f.time_seconds < start_seconds + seconds, source.frames())
        for frame in frames:
            if (missing := round((frame.time_seconds - start_seconds) * FPS) + 1 - len(pictures)) > 0:
                pictures += [shrink(frame.grey(), DEFAULT.long_side_pixels, False).copy()] * missing
    return pictures
