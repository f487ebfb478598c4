"""Delay, skipping, cost and alarms with many live cameras on the services."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crowdpulse.client.remote import Client
from crowdpulse.evaluation.bench.inputs import FPS
from crowdpulse.evaluation.bench.live_cameras import LEAD_IN_SECONDS, WARM_UP_SECONDS, LiveCameras
from crowdpulse.serving.cluster import Cluster
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.sampling import Picture

MAX_P99_MS = 150.0  # with the next, what "real time" means
MAX_SKIPPED_SHARE = 0.01
EARLY_SECONDS = 1.0  # an event that starts earlier than this before the incident's own is a false one


@dataclass(frozen=True)
class Load:
    cameras: int
    p50_delay_ms: float
    """From the moment that a frame is due to its decision."""
    p99_delay_ms: float
    skipped_share: float
    """Of the ticks."""
    blind_share: float
    """Of the frames."""
    cpu_ms_per_tick: float
    """Of the client and every service, for each tick that was analysed."""
    resident_mb: float
    """Of the same processes, at the end."""

    @property
    def in_real_time(self) -> bool:
        return self.p99_delay_ms <= MAX_P99_MS and self.skipped_share <= MAX_SKIPPED_SHARE


@dataclass(frozen=True)
class Overload:
    """Every camera sees the same incident at the same time."""

    load: Load
    caught: int
    """Cameras that raised it."""
    latest_alarm_seconds: float | None
    """How long after a run that skips nothing, with no delay, the last of those alarms arrived."""
    false_events: int


@dataclass(frozen=True, slots=True)
class _Onset:
    camera: int
    time_seconds: float
    delay_seconds: float


def measure_load(cameras: LiveCameras, cluster: Cluster, client: Client, count: int, seconds: float) -> Load:
    return _play(cameras, cluster, client, count, cameras.calm, seconds)[0]


def measure_overload(cameras: LiveCameras, cluster: Cluster, client: Client, count: int) -> Overload | None:
    """None if the video has no incident."""
    if not cameras.incident:
        return None
    seconds = (len(cameras.incident) - 1) / FPS - WARM_UP_SECONDS
    load, onsets = _play(cameras, cluster, client, count, cameras.incident, seconds)
    true = [onset for onset in onsets if onset.time_seconds >= LEAD_IN_SECONDS - EARLY_SECONDS]
    first_alarms = {o.camera: o.time_seconds + o.delay_seconds - LEAD_IN_SECONDS for o in reversed(true)}
    return Overload(
        load, len(first_alarms), max(first_alarms.values(), default=None), len(onsets) - len(true)
    )


def _play(
    cameras: LiveCameras,
    cluster: Cluster,
    client: Client,
    count: int,
    pictures: Sequence[Picture],
    seconds: float,
) -> tuple[Load, list[_Onset]]:
    seen: list[tuple[float, int, int]] = []
    onsets: list[_Onset] = []

    def note(camera: int, decision: pb.Decision, due: float) -> None:
        delay_seconds = time.monotonic() - due
        if decision.event.phase == pb.PHASE_START:
            onsets.append(_Onset(camera, decision.time_seconds, delay_seconds))
        if decision.time_seconds >= WARM_UP_SECONDS:
            seen.append((1000 * delay_seconds, decision.handling, decision.state))

    first, last = cameras.play_metered(cluster, client, count, seconds, note, pictures)
    delays_ms, handlings, states = np.array(seen).T
    analysed, skipped = (int(np.sum(handlings == h)) for h in (pb.HANDLING_ANALYSED, pb.HANDLING_SKIPPED))
    p50, p99 = np.percentile(delays_ms, (50, 99)).tolist()
    blind_share = float(np.mean(states == pb.STATE_BLIND))
    cpu_ms, all_mb = last.cpu_ms_since(first) / analysed, sum(last.resident_mb.values())
    return Load(count, p50, p99, skipped / (skipped + analysed), blind_share, cpu_ms, all_mb), onsets
