"""The results of the services benchmark, as JSON and as tables."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from crowdpulse.evaluation.bench.inputs import FPS
from crowdpulse.evaluation.bench.live_loads import Load, Overload
from crowdpulse.evaluation.bench.recovery import Recovery
from crowdpulse.evaluation.markdown import figure, markdown

LOAD_COLUMNS = (f"Live {FPS} fps cameras", "p50 delay", "p99 delay", "Ticks skipped", "Blind", "CPU a tick")


@dataclass(frozen=True)
class ServiceFigures:
    embedded_cpu_ms_per_frame: float
    served_cpu_ms_per_frame: float
    """Of the client and every service together, for a lossless stream. Both include decoding."""
    cpu_ms_per_frame_by_streams: dict[int, float]
    """Likewise, for lossless streams side by side, without decoding."""
    loads: tuple[Load, ...]
    overload: Overload | None
    recoveries: tuple[Recovery, ...]

    @property
    def cpu_ratio(self) -> float:
        return self.served_cpu_ms_per_frame / self.embedded_cpu_ms_per_frame

    @property
    def cameras_held(self) -> int:
        """The most in real time."""
        return max((load.cameras for load in self.loads if load.in_real_time), default=0)

    @property
    def further_camera_mb(self) -> float | None:
        """From the smallest load to the largest."""
        fewest, most = self.loads[0], self.loads[-1]
        further = most.cameras - fewest.cameras
        return (most.resident_mb - fewest.resident_mb) / further if further else None

    def to_json(self) -> dict[str, Any]:
        recoveries = [
            asdict(r) | {"seconds": r.seconds if math.isfinite(r.seconds) else None} for r in self.recoveries
        ]
        derived = {name: getattr(self, name) for name in ("cpu_ratio", "cameras_held", "further_camera_mb")}
        return asdict(self) | derived | {"recoveries": recoveries}

    def markdown(self) -> str:
        cost = (
            f"Over gRPC a frame takes {self.served_cpu_ms_per_frame:.2f} ms of CPU, "
            f"{self.cpu_ratio:.2f}× the embedded {self.embedded_cpu_ms_per_frame:.2f} ms. "
            f"Each further live camera takes {figure(self.further_camera_mb, '.1f')} MB."
        )
        by_streams = self.cpu_ms_per_frame_by_streams
        streams = (
            (str(count), f"{ms:.2f} ms", f"{ms / by_streams[min(by_streams)]:.2f}")
            for count, ms in by_streams.items()
        )
        loads = ((*_cells(load), "yes" if load.in_real_time else "no") for load in self.loads)
        recoveries = ((r.service, r.fault, f"{r.seconds:.2f} s") for r in self.recoveries)
        return "\n\n".join(
            [
                cost,
                markdown(("Lossless streams", "CPU a frame", "× the first"), streams),
                markdown((*LOAD_COLUMNS, "Real time"), loads),
                _overload_table(self.overload),
                markdown(("Replica", "Fault", "Judging again after"), recoveries),
            ]
        )


def _cells(load: Load) -> tuple[str, ...]:
    delays = (f"{load.p50_delay_ms:.0f} ms", f"{load.p99_delay_ms:.0f} ms")
    shares = (f"{load.skipped_share:.1%}", f"{load.blind_share:.1%}")
    return (str(load.cameras), *delays, *shares, f"{load.cpu_ms_per_tick:.1f} ms")


def _overload_table(overload: Overload | None) -> str:
    if overload is None:
        return "Overload was not tried, as the video has no event."
    alarms = (
        f"{overload.caught}/{overload.load.cameras}",
        figure(overload.latest_alarm_seconds, "+.2f", " s"),
        str(overload.false_events),
    )
    header = (*LOAD_COLUMNS, "Incidents caught", "Latest alarm", "False events")
    return markdown(header, [(*_cells(overload.load), *alarms)])
