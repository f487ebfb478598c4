"""How soon a live camera is judged again after one of two replicas is killed or frozen."""

import itertools
import math
import signal
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crowdpulse.client.remote import Client
from crowdpulse.evaluation.bench.live_cameras import LiveCameras, judged_by_all
from crowdpulse.serving.catalogue import GATEWAY
from crowdpulse.serving.cluster import Cluster
from crowdpulse.v1 import decision_pb2 as pb

STRIKE_AT_SECONDS = 1.0
RECOVERY_SECONDS = 6.0  # waited for at most
FAULTS = {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP}


@dataclass(frozen=True)
class Recovery:
    service: str
    fault: str
    seconds: float
    """From the fault until every method has judged a later frame; infinite if that never happened."""


def measure_recoveries(
    cameras: LiveCameras, stages: Sequence[str], arguments: Sequence[str], faults: Sequence[str]
) -> Iterator[Recovery]:
    with Cluster(stages, 2, arguments) as cluster:
        for service, fault in itertools.product((GATEWAY, *stages[:2], stages[-1]), faults):
            yield Recovery(service, fault, _recovery_seconds(cameras, cluster, service, FAULTS[fault]))


def _recovery_seconds(cameras: LiveCameras, cluster: Cluster, service: str, fault: signal.Signals) -> float:
    victim, struck_at, recovered_at = None, math.inf, math.inf

    def go_on(seconds: float) -> bool:
        nonlocal victim, struck_at
        if victim is None and seconds >= STRIKE_AT_SECONDS:
            victim = cluster.busiest(service)
            victim.process.send_signal(fault)
            struck_at = time.monotonic()
        return math.isinf(recovered_at) and seconds < STRIKE_AT_SECONDS + RECOVERY_SECONDS

    def note(_: int, decision: pb.Decision, due: float) -> None:
        nonlocal recovered_at
        if due > struck_at and judged_by_all(decision):
            recovered_at = min(recovered_at, time.monotonic())

    with Client(cluster.target(GATEWAY)) as client:
        cameras.play(client, 1, go_on, note)
    if victim is not None:
        cluster.restart(victim)
    return recovered_at - struck_at
