"""The CPU time and memory of a cluster's processes, and of this one as their client."""

from dataclasses import dataclass
from typing import Self

import psutil

from crowdpulse.evaluation.bench.gauges import cpu_seconds, resident_mb
from crowdpulse.serving.cluster import Cluster

CLIENT = "client"


@dataclass(frozen=True)
class Footprint:
    """By service, of its first replica."""

    cpu_seconds: dict[str, float]
    resident_mb: dict[str, float]

    @classmethod
    def of(cls, cluster: Cluster) -> Self:
        pids = {name: replicas[0].process.pid for name, replicas in cluster.services.items()}
        processes = {name: psutil.Process(pid) for name, pid in (pids | {CLIENT: None}).items()}
        return cls(
            {name: cpu_seconds(process) for name, process in processes.items()},
            {name: resident_mb(process) for name, process in processes.items()},
        )

    def cpu_ms_since(self, earlier: Self) -> float:
        return 1000 * (sum(self.cpu_seconds.values()) - sum(earlier.cpu_seconds.values()))
