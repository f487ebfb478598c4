"""A real site on a real RTSP server: how many cameras it holds in real time, and how soon an alert leaves."""

import socket
import subprocess
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

import httpx

from crowdpulse.evaluation.bench.gauges import family_cpu_seconds
from crowdpulse.evaluation.bench.inputs import FPS, TICKS_PER_SECOND, encode_as_camera
from crowdpulse.evaluation.bench.rig import (
    Delivery,
    Json,
    camera_states,
    published,
    rtsp_server,
    running_site,
    webhook_receiver,
)
from crowdpulse.evaluation.markdown import markdown
from crowdpulse.evaluation.progress import Progress, silent
from crowdpulse.simulation import Behaviour, Incident, Scenario, simulate

LEAD_SECONDS = 25.0  # for starting and learning
MEASURED_SECONDS = 20.0
SURGE_SECONDS, CALM_SECONDS = 4.0, 7.0
MAX_LATE_SHARE = 0.01  # of a camera's frames, for it to count as held
MIN_ANALYSED_SHARE = 0.95  # of its ticks, likewise
DEAD = "dead"


@dataclass(frozen=True)
class SiteSpeed:
    cameras: int
    size: str
    cameras_held: int
    """Those that dropped next to no frame, and analysed nearly every tick."""
    cores_used: float
    worst_decision_delay_seconds: float
    cameras_alerted: int
    """Those with exactly one start, after the onset, and one end."""
    median_alert_seconds: float | None
    worst_alert_seconds: float | None

    def to_json(self) -> Json:
        return asdict(self)

    def markdown(self) -> str:
        alerts = (self.median_alert_seconds, self.worst_alert_seconds)
        rows = (
            ("Cameras held in real time", f"{self.cameras_held} of {self.cameras}"),
            ("Cores used by the site", f"{self.cores_used:.2f}"),
            ("Frame to decision, worst seen", f"{self.worst_decision_delay_seconds:.2f} s"),
            ("Cameras with one start and one end", f"{self.cameras_alerted} of {self.cameras}"),
            (
                "Onset to webhook, median / worst",
                " / ".join("none" if s is None else f"{s:.2f} s" for s in alerts),
            ),
        )
        return markdown(
            (f"Site of simulated {self.size} cameras at {FPS} fps, and a dead one", "Result"), rows
        )


def measure_site(
    folder: Path,
    mediamtx: str,
    cameras: int = 16,
    size: tuple[int, int] = (320, 208),
    progress: Progress = silent,
) -> SiteSpeed:
    """Every camera shows the same crowd, so all alarm at once. `mediamtx` is the RTSP server's program."""
    progress("Simulating the site's cameras", 0)
    onset_seconds = LEAD_SECONDS + MEASURED_SECONDS
    video = _film(folder / "camera.mkv", size, onset_seconds)
    progress("Running the site", 0)
    with ExitStack() as stack:
        url = f"rtsp://127.0.0.1:{stack.enter_context(rtsp_server(mediamtx, folder))}/crowd"
        receiver = stack.enter_context(webhook_receiver())
        dead = stack.enter_context(socket.create_server(("127.0.0.1", 0)))  # it accepts, and never answers
        sources = {f"camera-{n}": url for n in range(cameras)}
        sources[DEAD] = f"rtsp://127.0.0.1:{dead.getsockname()[1]}/"
        settings = {
            "defaults": {"learn_seconds": 10},
            "cameras": [{"id": name, "source": source} for name, source in sources.items()],
            "webhooks": [{"url": receiver.url, "types": ["event.started", "event.ended"]}],
        }
        began_at = stack.enter_context(published(video, url))
        process, page = stack.enter_context(running_site(folder, settings))
        time.sleep(max(began_at + LEAD_SECONDS - time.time(), 0))
        held, cores, delay_seconds = _measure_load(process, page, began_at + onset_seconds + SURGE_SECONDS)
        time.sleep(CALM_SECONDS - 1)
        delays = _alert_delays(receiver.received, began_at + onset_seconds)
    typical, worst = (median(delays), max(delays)) if delays else (None, None)
    return SiteSpeed(cameras, f"{size[0]}x{size[1]}", held, cores, delay_seconds, len(delays), typical, worst)


def _film(path: Path, size: tuple[int, int], onset_seconds: float) -> Path:
    scenario = Scenario(
        seed=5,
        seconds=onset_seconds + SURGE_SECONDS + CALM_SECONDS,
        fps=FPS,
        size=size,
        people=20,
        person_pixels=size[1] // 7,
        tilt_degrees=35,
        incidents=(Incident(Behaviour.SURGE, onset_seconds, SURGE_SECONDS),),
    )
    return encode_as_camera(path, (frame.picture for frame in simulate(scenario)), FPS)


def _measure_load(
    process: "subprocess.Popen[str]", page: httpx.Client, until_time: float
) -> tuple[int, float, float]:
    """The cameras held, the cores used, and the worst delay in seconds."""

    def look() -> dict[str, Json]:
        return {camera["id"]: camera for camera in camera_states(page) if camera["id"] != DEAD}

    began_at, cpu_before, looks = time.time(), family_cpu_seconds(process.pid), [look()]
    while time.time() < until_time:
        time.sleep(1)
        looks.append(look())
    seconds = time.time() - began_at

    def gained(name: str, count: str) -> int:
        return int(looks[-1][name]["counts"].get(count, 0) - looks[0][name]["counts"].get(count, 0))

    held = sum(
        gained(name, "late_frames") < MAX_LATE_SHARE * FPS * seconds
        and gained(name, "analysed_frames") >= MIN_ANALYSED_SHARE * TICKS_PER_SECOND * seconds
        for name in looks[0]
    )
    delay_seconds = max(camera["delay_seconds"] for cameras in looks for camera in cameras.values())
    return held, (family_cpu_seconds(process.pid) - cpu_before) / seconds, delay_seconds


def _alert_delays(received: list[Delivery], onset_time: float) -> list[float]:
    by_camera: dict[str, list[Delivery]] = {}
    for delivery in received:
        by_camera.setdefault(delivery.alert["camera"]["id"], []).append(delivery)
    return [
        own[0].time - onset_time
        for own in by_camera.values()
        if [delivery.alert["type"] for delivery in own] == ["event.started", "event.ended"]
        and own[0].time > onset_time
    ]
