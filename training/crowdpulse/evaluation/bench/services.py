"""What serving costs, how many live cameras it holds, and how soon it recovers: real processes, on loopback."""

import math
import statistics
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from time import process_time

from crowdpulse.client.remote import Client
from crowdpulse.client.session import Session, decide
from crowdpulse.client.stream import Stream
from crowdpulse.evaluation.bench.footprint import Footprint
from crowdpulse.evaluation.bench.inputs import FPS
from crowdpulse.evaluation.bench.live_cameras import LiveCameras
from crowdpulse.evaluation.bench.live_loads import measure_load, measure_overload
from crowdpulse.evaluation.bench.recovery import FAULTS, measure_recoveries
from crowdpulse.evaluation.bench.service_figures import ServiceFigures
from crowdpulse.gateway.links import in_process
from crowdpulse.gateway.stream import CameraStream
from crowdpulse.scoring.models import Models
from crowdpulse.serving.catalogue import GATEWAY, stages_for
from crowdpulse.serving.cluster import Cluster
from crowdpulse.v1.gateway_pb2 import StreamSettings
from crowdpulse.video.sources import open_source

LOAD_SECONDS = {1: 4.0, 8: 6.0, 16: 24.0, 20: 8.0, 24: 8.0}
"""By the number of live cameras. The long run takes in one checkpoint of each."""
OVERLOAD_CAMERAS = 32
STREAM_COUNTS = (1, 16, 64)
STREAM_FRAMES = 180
MIN_STREAMS_TIMED = 8  # fewer are run again and again, as the CPU clock of another process is coarse
CPU_RUNS = 3


def measure_services(
    video: str | Path,
    methods: Sequence[str] = (),
    load_seconds: Mapping[int, float] = LOAD_SECONDS,
    overload_cameras: int = OVERLOAD_CAMERAS,
    stream_counts: Sequence[int] = STREAM_COUNTS,
    faults: Sequence[str] = tuple(FAULTS),
) -> ServiceFigures:
    """Takes about three minutes. The video must be long enough to learn from."""
    stages, settings = stages_for(methods), StreamSettings(methods=methods)
    room = 2 * max(*load_seconds, overload_cameras, *stream_counts, MIN_STREAMS_TIMED)  # streams close late
    with tempfile.TemporaryDirectory() as store:
        arguments = [f"--store={store}", "--log-level=error", f"--max-streams={room}"]
        with Cluster(stages, 1, arguments) as cluster, Client(cluster.target(GATEWAY)) as client:
            cameras = LiveCameras(video, methods, client)
            # Rising, as memory that a larger run has freed would hide that of a smaller.
            loads = tuple(
                measure_load(cameras, cluster, client, *load) for load in sorted(load_seconds.items())
            )
            overload = measure_overload(cameras, cluster, client, overload_cameras)
        # On new processes again, as the gaps that many streams leave in a heap slow the next ones.
        with Cluster(stages, 1, arguments) as cluster, Client(cluster.target(GATEWAY)) as client:
            embedded_ms, served_ms = _file_cpu_ms(video, settings, cluster, client)
            by_streams = {count: _streams_cpu_ms(cameras, cluster, client, count) for count in stream_counts}
        recoveries = tuple(measure_recoveries(cameras, stages, arguments, faults)) if faults else ()
    return ServiceFigures(embedded_ms, served_ms, by_streams, loads, overload, recoveries)


def _file_cpu_ms(
    video: str | Path, settings: StreamSettings, cluster: Cluster, client: Client
) -> tuple[float, float]:
    """Per frame, embedded and served, in the median run. They take turns, as a machine's speed drifts."""

    def watch(open_session: Callable[[], Session]) -> int:
        with open_source(str(video)) as source, closing(open_session()) as session:
            return sum(1 for _ in decide(session, source.frames()))

    embedded, served = [], []
    for _ in range(CPU_RUNS):
        start_seconds = process_time()
        frames = watch(lambda: CameraStream(settings, in_process(Models())))
        embedded.append(1000 * (process_time() - start_seconds) / frames)
        before = Footprint.of(cluster)
        frames = watch(lambda: client.open(settings))
        served.append(Footprint.of(cluster).cpu_ms_since(before) / frames)
    return statistics.median(embedded), statistics.median(served)


def _streams_cpu_ms(cameras: LiveCameras, cluster: Cluster, client: Client, count: int) -> float:
    """Per frame, with this many lossless streams open at once."""

    def watch(stream: Stream) -> int:
        timed = ((picture, index / FPS) for index, picture in enumerate(cameras.calm[:STREAM_FRAMES]))
        return sum(1 for _ in stream.decide(timed))

    before, frames = Footprint.of(cluster), 0
    for _ in range(math.ceil(MIN_STREAMS_TIMED / count)):
        with ExitStack() as stack, ThreadPoolExecutor(count) as pool:
            streams = [stack.enter_context(cameras.open(client, live=False)) for _ in range(count)]
            frames += sum(pool.map(watch, streams))
    return Footprint.of(cluster).cpu_ms_since(before) / frames
