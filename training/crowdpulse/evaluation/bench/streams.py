"""Many live cameras in one process, each handled a tick at a time, as in a site's worker."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import psutil

from crowdpulse.client.session import decide_live
from crowdpulse.evaluation.bench.baselines import Cost, cpu_ms_each, exhaust, time_baselines
from crowdpulse.evaluation.bench.gauges import in_new_process, resident_mb
from crowdpulse.evaluation.bench.inputs import FPS, Scene, Studio
from crowdpulse.gateway.links import in_process
from crowdpulse.gateway.profile import Profile
from crowdpulse.gateway.stream import CameraStream
from crowdpulse.scoring.models import Models
from crowdpulse.stage.threads import use_one_thread
from crowdpulse.v1.gateway_pb2 import MODE_LIVE, StreamSettings
from crowdpulse.video.sources import open_source

COUNTS = (1, 16, 64)
WARM_UP_SECONDS = 2
TIMED_SECONDS = 8


@dataclass(frozen=True)
class StreamsCost:
    streams: int
    cost: Cost
    resident_mb: float
    further_camera_mb: float | None
    """Since the first count."""


def measure_streams(
    studio: Studio,
    scene: Scene,
    methods: Sequence[str],
    profile: Profile,
    counts: Sequence[int] = COUNTS,
    seconds: int = TIMED_SECONDS,
) -> list[StreamsCost]:
    """The counts must rise."""
    video = studio.film(scene, len(counts) * (WARM_UP_SECONDS + seconds) + 1)
    return in_new_process(partial(_add_cameras, video, list(methods), profile, counts, seconds))


def _add_cameras(
    video: Path, methods: Sequence[str], profile: Profile, counts: Sequence[int], seconds: int
) -> list[StreamsCost]:
    use_one_thread()
    settings, connect = StreamSettings(methods=methods, mode=MODE_LIVE), in_process(Models())
    baselines = time_baselines(video)
    cameras: list[Iterator[object]] = []
    costs: list[StreamsCost] = []
    with ExitStack() as stack:
        for count in counts:
            while len(cameras) < count:
                stream = stack.enter_context(closing(CameraStream(settings, connect, profile)))
                cameras.append(decide_live(stream, stack.enter_context(open_source(str(video))).frames()))
            in_turn = zip(*cameras, strict=True)
            exhaust(islice(in_turn, WARM_UP_SECONDS * FPS))
            cost = Cost.of(cpu_ms_each(islice(in_turn, seconds * FPS)) / count, baselines)
            mb = resident_mb(psutil.Process())
            further_mb = (mb - costs[0].resident_mb) / (count - counts[0]) if costs else None
            costs.append(StreamsCost(count, cost, mb, further_mb))
    return costs
