"""The embedded pipeline on a camera that has learned, by picture size and by the people in view."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import mean

from crowdpulse.client.frames import FrameEncoder
from crowdpulse.evaluation.bench.baselines import (
    Baselines,
    Cost,
    cpu_ms_each,
    decoding_alone,
    time_farneback_ms,
)
from crowdpulse.evaluation.bench.inputs import FPS, LOOP_FRAMES, Scene, Studio
from crowdpulse.evaluation.footage import watch
from crowdpulse.gateway.learning import Learner
from crowdpulse.gateway.links import Connect
from crowdpulse.gateway.profile import Profile
from crowdpulse.report.events import EventLog
from crowdpulse.v1.gateway_pb2 import StreamSettings
from crowdpulse.video.sources import open_source

LEARNING_SECONDS = 20.0
TIMED_LOOPS = 5


@dataclass(frozen=True)
class SceneCost:
    scene: str
    megabits_per_second: float
    baselines: Baselines
    cost: Cost
    judged_share: float
    """Of the time. A camera that is blind or learning costs differently."""


def learn(studio: Studio, scene: Scene, settings: StreamSettings, connect: Connect) -> Profile:
    learner = Learner(settings, connect)
    with open_source(str(studio.film(scene, LEARNING_SECONDS))) as source:
        learner.learn(map(FrameEncoder(learner.plan).encode, source.frames()))
    return learner.profile()


def measure_scene(
    studio: Studio,
    scene: Scene,
    settings: StreamSettings,
    connect: Connect,
    profile: Profile,
    loops: int = TIMED_LOOPS,
) -> SceneCost:
    """Watching and decoding alone take turns by the loop, so that a busy machine slows them alike."""
    seconds = (loops + 2) * LOOP_FRAMES / FPS  # one to warm up, and one for the gateway to read ahead into
    video, log = studio.film(scene, seconds), EventLog()

    def watching() -> Iterator[None]:
        with open_source(str(video)) as source:
            yield from map(log.add, watch(source.frames(), settings, connect, profile))

    runs = watching(), decoding_alone(video)
    turns = [[cpu_ms_each(islice(run, LOOP_FRAMES)) for run in runs] for _ in range(1 + loops)]
    watching_ms, decoding_ms = map(mean, zip(*turns[1:], strict=True))
    baselines = Baselines(decoding_ms, time_farneback_ms(video))
    megabits = 8 * video.stat().st_size / 1e6
    judged_share = log.judged_seconds / log.total_seconds
    return SceneCost(scene.name, megabits / seconds, baselines, Cost.of(watching_ms, baselines), judged_share)
