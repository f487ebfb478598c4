"""Every way of using the product, on one video. Commands run as processes, and their starting counts."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from crowdpulse.artifacts import Store
from crowdpulse.client.remote import Client
from crowdpulse.evaluation.bench.baselines import Cost, cpu_ms_each, time_baselines
from crowdpulse.evaluation.bench.commands import seconds_to_end, seconds_to_first_line, usage_of
from crowdpulse.evaluation.bench.gauges import family_cpu_seconds
from crowdpulse.evaluation.bench.inputs import FPS, TICKS_PER_SECOND, Scene, Studio
from crowdpulse.evaluation.bench.rig import camera_states, running_site, wait_for
from crowdpulse.evaluation.labels import Label, write_labels
from crowdpulse.gateway.opening import save_profile
from crowdpulse.gateway.profile import Profile
from crowdpulse.gateway.settings import DEFAULT_LEARN_SECONDS
from crowdpulse.serving.catalogue import GATEWAY, stages_for
from crowdpulse.serving.cluster import Cluster
from crowdpulse.video.sources import open_source

VIDEO_SECONDS = 60  # a whole number of loops
SITE_CAMERAS = 8
SITE_SECONDS = 10.0
STARTS = 5  # of a command that is over in a moment; the median counts


@dataclass(frozen=True)
class Wait:
    seconds: float
    """On the clock."""
    farneback_frames: float
    """How far the Farnebäck loop gets in that time."""


class Interfaces:
    def __init__(
        self, studio: Studio, scene: Scene, methods: Sequence[str], seconds: int = VIDEO_SECONDS
    ) -> None:
        self._folder, self._methods, self._seconds = studio.folder, list(methods), seconds
        self._video = studio.film(scene, seconds)
        self._store = self._folder / "store"
        self._options = [f"--methods={','.join(methods)}", f"--store={self._store}"]
        self._watch = ["watch", str(self._video), *self._options]
        self._baselines = time_baselines(self._video)

    def embedded(self) -> Iterator[tuple[str, Cost]]:
        labels, name = self._folder / "labels.csv", self._video.name
        spans = (0, DEFAULT_LEARN_SECONDS, Label.LEARN), (DEFAULT_LEARN_SECONDS, self._seconds, Label.NORMAL)
        write_labels(labels, ((name, "bench", *span) for span in spans))
        commands = {
            "`watch`": self._watch,
            "`watch --decisions`": [*self._watch, f"--decisions={self._folder / 'decisions.jsonl'}"],
            "`watch --report`": [*self._watch, f"--report={self._folder / 'report.html'}"],
            "`watch --video`": [*self._watch, f"--video={self._folder / 'annotated.mp4'}"],
            "`learn`": ["learn", str(self._video), "--camera=bench", *self._options],
            "`evaluate`": ["evaluate", str(labels), *self._options],
        }
        for title, arguments in commands.items():
            yield title, self._cost(usage_of(arguments).cpu_seconds)

    def served(self) -> Iterator[tuple[str, Cost]]:
        """The services are already running, and the client comes second, so it finds them warm."""
        with Cluster(
            stages_for(self._methods), 1, [f"--store={self._store}", "--log-level=error"]
        ) as cluster:

            def services_seconds() -> float:
                return sum(family_cpu_seconds(one.process.pid) for (one,) in cluster.services.values())

            target, before = cluster.target(GATEWAY), services_seconds()
            own_seconds = usage_of([*self._watch, f"--server={target}"]).cpu_seconds
            yield "`watch --server`, with the services", self._cost(own_seconds + services_seconds() - before)
            before = services_seconds()
            own_seconds = self._client_ms(target) * self._seconds * FPS / 1000
            yield "Python client, with the services", self._cost(own_seconds + services_seconds() - before)
            yield "Python client alone", self._cost(own_seconds)

    def site(self, profile: Profile, cameras: int = SITE_CAMERAS, seconds: float = SITE_SECONDS) -> Cost:
        """In real time, from when every camera judges. A dropped frame does not count as done."""
        ids = [f"camera-{number}" for number in range(cameras)]
        for camera_id in ids:
            save_profile(Store(str(self._store)), camera_id, profile)
        settings = {
            "store": str(self._store.absolute()),
            "defaults": {"methods": self._methods, "loop": True},
            "cameras": [{"id": camera_id, "source": str(self._video.absolute())} for camera_id in ids],
        }
        with running_site(self._folder, settings) as (process, page):

            def ticks() -> list[int]:
                return [state["counts"].get("analysed_frames", 0) for state in camera_states(page)]

            wait_for(lambda: min(ticks()) >= TICKS_PER_SECOND, "Starting the site's cameras")
            ticks_before, cpu_before = sum(ticks()), family_cpu_seconds(process.pid)
            time.sleep(seconds)
            cpu_seconds = family_cpu_seconds(process.pid) - cpu_before
            frames = (sum(ticks()) - ticks_before) * FPS / TICKS_PER_SECOND
        return Cost.of(1000 * cpu_seconds / frames, self._baselines)

    def waits(self, starts: int = STARTS) -> dict[str, Wait]:
        watch = [*self._watch, "--decisions=-"]
        train = ["train", "paths", "--quick", f"--store={self._store}"]
        seconds = {
            "`--help`": median(seconds_to_end(["--help"]) for _ in range(starts)),
            "First decision of `watch`": median(seconds_to_first_line(watch) for _ in range(starts)),
            "`train paths --quick`": seconds_to_end(train),
        }
        return {title: Wait(s, 1000 * s / self._baselines.farneback_ms) for title, s in seconds.items()}

    def _client_ms(self, target: str) -> float:
        with (
            open_source(str(self._video)) as source,
            Client(target) as client,
            client.watch(methods=self._methods) as stream,
        ):
            return cpu_ms_each(stream.decide((frame.grey(), frame.time_seconds) for frame in source.frames()))

    def _cost(self, cpu_seconds: float) -> Cost:
        return Cost.of(1000 * cpu_seconds / (self._seconds * FPS), self._baselines)
