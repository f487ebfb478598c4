"""CPU and memory for each live camera: decoding by size and codec, and then each service."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

from crowdpulse.client.frames import FrameEncoder
from crowdpulse.client.remote import Client
from crowdpulse.evaluation.bench.footprint import Footprint
from crowdpulse.evaluation.bench.gauges import in_new_process, resident_mb
from crowdpulse.evaluation.bench.inputs import BITS_PER_SECOND, FPS, encode_as_camera
from crowdpulse.evaluation.bench.live_cameras import LiveCameras
from crowdpulse.evaluation.markdown import markdown
from crowdpulse.evaluation.progress import Progress, silent
from crowdpulse.evaluation.simulated import film
from crowdpulse.serving.catalogue import GATEWAY, stages_for
from crowdpulse.serving.cluster import Cluster
from crowdpulse.simulation import Scenario, simulate
from crowdpulse.stage.threads import use_one_thread
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import StreamPlan
from crowdpulse.video.sources import open_source

HEIGHTS = (360, 720, 1080)
CODECS = {
    "H.264": ("libx264", 1.0, {}),
    "H.265": ("libx265", 0.5, {"x265-params": "log-level=none:pools=none:frame-threads=1"}),
}
"""The encoder, its share of H.264's bit rate, and its options."""
CLIP_SECONDS = 2.0  # one keyframe and what follows it
CLIP_FRAMES = round(CLIP_SECONDS * FPS)
KEYFRAME_GAP_FRAMES = 250  # the encoders' own, which is longer than a clip
LEARNING_SECONDS = 16.0  # enough for every method
CAMERAS = 8
CROWD = Scenario(seed=1, seconds=LEARNING_SECONDS, fps=FPS, size=(320, 180), people=25, person_pixels=32)
SITE_SIZES = (10, 100, 1000)


@dataclass(frozen=True)
class CameraCost:
    millicores: float
    """For each camera, in real time."""
    camera_mb: float
    process_mb: float
    """Resident before the first camera."""


@dataclass(frozen=True)
class Sizing:
    decoding: dict[str, CameraCost]
    """By format: reading every frame, and shrinking the ticks."""
    services: dict[str, CameraCost]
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

    def _totals(self, decoding: CameraCost) -> list[str]:
        millicores = decoding.millicores + sum(cost.millicores for cost in self.services.values())
        return [f"{count * millicores / 1000:.1f}" for count in SITE_SIZES]


def _rows(costs: Mapping[str, CameraCost]) -> list[tuple[str, ...]]:
    return [
        (name, f"{cost.millicores:.1f}", f"{cost.camera_mb:.1f}", f"{cost.process_mb:.0f}")
        for name, cost in costs.items()
    ]


def measure_sizing(
    folder: Path,
    methods: Sequence[str] = (),
    progress: Progress = silent,
    heights: Sequence[int] = HEIGHTS,
    live_seconds: float = 20.0,
) -> Sizing:
    """Works in a scratch folder. The default `live_seconds` takes in one checkpoint of each camera."""
    progress("Serving live cameras", 0)
    services, skipped_share, plan = _serve(folder, methods, live_seconds)
    decoding = {}
    for done, height in enumerate(heights):
        progress("Encoding and decoding", done / len(heights))
        for codec, clip in _film_as_cameras(folder, height).items():
            decoding[f"{height}p {codec}"] = in_new_process(partial(_decode, clip, plan.SerializeToString()))
    return Sizing(decoding, services, skipped_share)


def _film_as_cameras(folder: Path, height: int) -> dict[str, Path]:
    """The crowd in each codec, at a capped bit rate."""
    crowd, clips = replace(CROWD, seconds=CLIP_SECONDS, size=(height * 16 // 9, height)), {}
    for codec, (encoder, share, own) in CODECS.items():
        rate = dict.fromkeys(("b", "maxrate", "bufsize"), str(round(share * BITS_PER_SECOND[height])))
        options = {"tune": "zerolatency", "g": str(KEYFRAME_GAP_FRAMES)} | rate | own
        pictures = (frame.picture for frame in simulate(crowd))
        clips[codec] = encode_as_camera(folder / f"{height}p-{codec}.mp4", pictures, FPS, encoder, **options)
    return clips


def _decode(clip: Path, plan: bytes) -> CameraCost:
    """Several cameras take turns, so that they share the processor's caches as on a site."""
    use_one_thread()
    own = psutil.Process()
    with ExitStack() as stack:
        cameras, readings_mb = [], []
        for _ in range(1 + CAMERAS):  # the first pays for what is loaded once
            source = stack.enter_context(open_source(str(clip)))
            cameras.append(map(FrameEncoder(StreamPlan.FromString(plan)).encode, source.frames()))
            if len(cameras) == 1:
                list(islice(cameras[0], CLIP_FRAMES - 1))
                readings_mb.append(resident_mb(own))
        start = time.process_time()
        for _ in islice(zip(*cameras[1:], strict=True), CLIP_FRAMES):
            readings_mb.append(resident_mb(own))
        cpu_seconds = time.process_time() - start
    camera_mb = (max(readings_mb) - readings_mb[0]) / CAMERAS
    return CameraCost(1000 * cpu_seconds / (CAMERAS * CLIP_SECONDS), camera_mb, readings_mb[0] - camera_mb)


def _serve(
    folder: Path, methods: Sequence[str], seconds: float
) -> tuple[dict[str, CameraCost], float, StreamPlan]:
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
        costs[name] = CameraCost(millicores, camera_mb, one_camera_mb - camera_mb)
    ticks = len(handlings) - handlings.count(pb.HANDLING_CARRIED)
    return costs, handlings.count(pb.HANDLING_SKIPPED) / ticks, plan
