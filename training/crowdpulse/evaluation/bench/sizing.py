"""CPU and memory for each live camera: decoding by size and codec, and then each service."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import av
import psutil

from crowdpulse.client.frames import FrameEncoder
from crowdpulse.client.remote import Client
from crowdpulse.evaluation.accuracy import Progress
from crowdpulse.evaluation.bench.footprint import Footprint, resident_mb
from crowdpulse.evaluation.bench.live_cameras import FPS, LiveCameras
from crowdpulse.evaluation.simulated import film
from crowdpulse.evaluation.tables import markdown
from crowdpulse.serving.catalogue import GATEWAY, stages_for
from crowdpulse.serving.cluster import Cluster
from crowdpulse.simulation import Scenario, simulate
from crowdpulse.stage.threads import use_one_thread
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import StreamPlan
from crowdpulse.video.sources import open_source

H264_BITS_PER_SECOND = {360: 1_000_000, 720: 2_000_000, 1080: 4_000_000}
"""By picture height: what cameras are commonly set to. Decoding costs more as the rate rises."""
CODECS = {
    "H.264": ("libx264", 1.0, {}),
    "H.265": ("libx265", 0.5, {"x265-params": "log-level=none:pools=none:frame-threads=1"}),
}
"""The encoder, its share of that bit rate, and its options."""
CLIP_SECONDS = 2.0  # one keyframe and what follows it
LEARNING_SECONDS = 16.0  # enough for every method
CAMERAS = 8
CROWD = Scenario(seed=1, seconds=LEARNING_SECONDS, fps=FPS, size=(320, 180), people=25, person_pixels=32)
SITE_SIZES = (10, 100, 1000)


@dataclass(frozen=True)
class Cost:
    millicores: float
    """For each camera, in real time."""
    camera_mb: float
    process_mb: float
    """Resident before the first camera."""


@dataclass(frozen=True)
class Sizing:
    decoding: dict[str, Cost]
    """By format: reading every frame, and shrinking the ticks."""
    services: dict[str, Cost]
    """And the client's sending and receiving. Frames arrive shrunk, so the format does not matter here."""
    skipped_share: float
    """Of the ticks. A skipped one costs less, so above 0 the services' figures are too low."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def markdown(self) -> str:
        columns = ("Millicores a camera", "MB a camera", "MB a process")
        totals = ((name, *self._totals(cost)) for name, cost in self.decoding.items())
        return "\n\n".join(
            [
                markdown(("Decoding", *columns), _rows(self.decoding)),
                markdown(("Service", *columns), _rows(self.services)),
                markdown(("Cores, extrapolated", *(f"{count:,} cameras" for count in SITE_SIZES)), totals),
                f"Cameras run at {FPS} fps. {self.skipped_share:.1%} of the ticks were skipped.",
            ]
        )

    def _totals(self, decoding: Cost) -> list[str]:
        millicores = decoding.millicores + sum(cost.millicores for cost in self.services.values())
        return [f"{count * millicores / 1000:.1f}" for count in SITE_SIZES]


def _rows(costs: Mapping[str, Cost]) -> list[tuple[str, ...]]:
    return [
        (name, f"{cost.millicores:.1f}", f"{cost.camera_mb:.1f}", f"{cost.process_mb:.0f}")
        for name, cost in costs.items()
    ]


def measure_sizing(
    folder: Path,
    methods: Sequence[str] = (),
    progress: Progress = lambda step, share: None,
    heights: Sequence[int] = tuple(H264_BITS_PER_SECOND),
    live_seconds: float = 20.0,
) -> Sizing:
    """Works in a scratch folder. The default `live_seconds` takes in one checkpoint of each camera."""
    progress("Serving live cameras", 0)
    services, skipped_share, plan = _serve(folder, methods, live_seconds)
    decoding = {}
    for done, height in enumerate(heights):
        progress("Encoding and decoding", done / len(heights))
        for codec, clip in _film_as_cameras(folder, height).items():
            # In a new process, where no memory that was freed earlier can hide the decoders'.
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                decoding[f"{height}p {codec}"] = process.submit(
                    _decode, clip, plan.SerializeToString()
                ).result()
    return Sizing(decoding, services, skipped_share)


def _film_as_cameras(folder: Path, height: int) -> dict[str, Path]:
    """The crowd in each codec, at a capped bit rate and with no B-frames."""
    size = (height * 16 // 9, height)
    clips = {codec: folder / f"{height}p-{codec}.mp4" for codec in CODECS}
    with ExitStack() as stack:
        streams = []
        for codec, (encoder, share, own) in CODECS.items():
            rate = str(round(share * H264_BITS_PER_SECOND[height]))
            options = {
                "preset": "veryfast",
                "tune": "zerolatency",
                "b": rate,
                "maxrate": rate,
                "bufsize": rate,
            }
            output = stack.enter_context(av.open(f"file:{clips[codec]}", "w"))
            stream = output.add_stream(encoder, FPS, options | own, width=size[0], height=size[1])
            assert isinstance(stream, av.VideoStream)
            stream.codec_context.thread_count = 1
            streams.append((output, stream))
        for frame in simulate(replace(CROWD, seconds=CLIP_SECONDS, size=size)):
            for output, stream in streams:
                output.mux(stream.encode(av.VideoFrame.from_ndarray(frame.picture, "rgb24")))
        for output, stream in streams:
            output.mux(stream.encode(None))
    return clips


def _decode(clip: Path, plan: bytes) -> Cost:
    """Several cameras take turns, so that they share the processor's caches as on a site."""
    use_one_thread()
    own, frames = psutil.Process(), round(CLIP_SECONDS * FPS)
    with ExitStack() as stack:
        cameras, readings_mb = [], []
        for _ in range(1 + CAMERAS):  # the first pays for what is loaded once
            source = stack.enter_context(open_source(str(clip)))
            cameras.append(map(FrameEncoder(StreamPlan.FromString(plan)).encode, source.frames()))
            if len(cameras) == 1:
                list(islice(cameras[0], frames - 1))
                readings_mb.append(resident_mb(own))
        start = time.process_time()
        for _ in islice(zip(*cameras[1:], strict=True), frames):
            readings_mb.append(resident_mb(own))
        cpu_seconds = time.process_time() - start
    camera_mb = (max(readings_mb) - readings_mb[0]) / CAMERAS
    return Cost(1000 * cpu_seconds / (CAMERAS * CLIP_SECONDS), camera_mb, readings_mb[0] - camera_mb)


def _serve(folder: Path, methods: Sequence[str], seconds: float) -> tuple[dict[str, Cost], float, StreamPlan]:
    video = film(CROWD, folder / "learning.mp4")
    arguments = [f"--store={folder / 'store'}", "--log-level=error", "--deadline-seconds=20"]
    with Cluster(stages_for(methods), 1, arguments) as cluster, Client(cluster.target(GATEWAY)) as client:
        cameras = LiveCameras(video, methods, client)
        with client.watch(live=True, methods=methods) as stream:
            plan = stream.plan
        one_camera = Footprint.of(cluster)
        handlings: list[int] = []
        first, last = cameras.play_metered(
            cluster, client, CAMERAS, seconds, lambda _, decision, __: handlings.append(decision.handling)
        )
    costs = {}
    for name, one_camera_mb in one_camera.resident_mb.items():
        camera_mb = max(last.resident_mb[name] - one_camera_mb, 0) / (CAMERAS - 1)
        millicores = 1000 * (last.cpu_seconds[name] - first.cpu_seconds[name]) / (CAMERAS * seconds)
        costs[name] = Cost(millicores, camera_mb, one_camera_mb - camera_mb)
    ticks = len(handlings) - handlings.count(pb.HANDLING_CARRIED)
    return costs, handlings.count(pb.HANDLING_SKIPPED) / ticks, plan
