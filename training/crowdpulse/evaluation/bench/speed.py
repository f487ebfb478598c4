"""Source frames per CPU-second, against a baseline timed in the same run."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import takewhile
from statistics import median
from typing import Any

from crowdpulse.evaluation.bench.baselines import exhaust, farneback_loop
from crowdpulse.evaluation.bench.stopwatch import Stopwatch
from crowdpulse.evaluation.footage import watch
from crowdpulse.evaluation.markdown import markdown
from crowdpulse.evaluation.progress import Progress, silent
from crowdpulse.gateway.links import Connect
from crowdpulse.report.events import EventLog
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import StreamSettings
from crowdpulse.video.sources import SourceFrame, open_source

TIMED_SECONDS = 60.0  # of each video: the baseline alone needs a quarter of real time
WARM_UP_SECONDS = 12.0  # past the end of learning, so that whatever judging loads is loaded
CAMERA_FPS = 30
BASELINE, DECODING, PIPELINE = "farneback", "decoding", "pipeline"
TITLES = {BASELINE: "Farnebäck loop", DECODING: "Decoding alone", PIPELINE: "crowdpulse watch"}

Frames = Iterable[SourceFrame]


@dataclass(frozen=True)
class Speed:
    frames: int
    ticks: int
    judged_share: float
    """Of the ticks. The others were learned from, or blind, which costs differently."""
    frames_per_cpu_second: dict[str, float]
    times_farneback: dict[str, float]
    ms_per_tick: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def markdown(self) -> str:
        rows = (
            (TITLES[name], f"{fps:,.0f}", f"{self.times_farneback[name]:.1f}", f"{fps / CAMERA_FPS:.1f}")
            for name, fps in self.frames_per_cpu_second.items()
        )
        stages = {**self.ms_per_tick, "all": sum(self.ms_per_tick.values())}
        return "\n\n".join(
            [
                markdown(
                    ("Run", "Frames per CPU-second", "× Farnebäck", f"{CAMERA_FPS} fps cameras a core"), rows
                ),
                markdown(("Stage", "ms per tick"), ((name, f"{ms:.2f}") for name, ms in stages.items())),
                f"{self.frames:,} frames and {self.ticks:,} ticks, of which {self.judged_share:.0%} were judged.",
            ]
        )


def measure_speed(
    videos: Sequence[str],
    settings: StreamSettings,
    connect: Connect,
    rounds: int = 3,
    progress: Progress = silent,
) -> Speed:
    """The three runs take turns on each video, so that a busy machine slows them alike. The median round counts."""
    for video in videos:  # a mistyped last name should not cost minutes
        open_source(video).close()
    pipeline = _Pipeline(settings, connect)
    runs: dict[str, Callable[[Frames], None]] = {
        BASELINE: lambda frames: exhaust(farneback_loop(frames)),
        DECODING: exhaust,
        PIPELINE: pipeline.run,
    }
    _Pipeline(settings, connect).run(_frames(videos[0], WARM_UP_SECONDS))
    spent: list[Counter[str]] = [Counter() for _ in range(rounds)]
    for turn in range(rounds * len(videos)):
        progress("Timing", turn / (rounds * len(videos)))
        for name, run in runs.items():
            start_ns = time.process_time_ns()
            run(_frames(videos[turn % len(videos)], TIMED_SECONDS))
            spent[turn // len(videos)][name] += time.process_time_ns() - start_ns
    seconds = {name: max(median(round_ns[name] for round_ns in spent), 1) / 1e9 for name in runs}
    stage_ns = {DECODING: sum(round_ns[DECODING] for round_ns in spent), **pipeline.stopwatch.spent_ns}
    stage_ns["client and gateway"] = max(
        sum(round_ns[PIPELINE] for round_ns in spent) - sum(stage_ns.values()), 0
    )
    frames = pipeline.frames // rounds
    return Speed(
        frames=frames,
        ticks=pipeline.ticks // rounds,
        judged_share=pipeline.judged_ticks / pipeline.ticks,
        frames_per_cpu_second={name: frames / seconds[name] for name in runs},
        times_farneback={name: seconds[BASELINE] / seconds[name] for name in runs},
        ms_per_tick={name: ns / 1e6 / pipeline.ticks for name, ns in stage_ns.items()},
    )


class _Pipeline:
    """What `watch` does with no output file, counted over every run."""

    def __init__(self, settings: StreamSettings, connect: Connect) -> None:
        self._settings, self.stopwatch = settings, Stopwatch(connect)
        self.frames = self.ticks = self.judged_ticks = 0

    def run(self, frames: Frames) -> None:
        log = EventLog()
        for decision in watch(frames, self._settings, self.stopwatch.connect, None):
            log.add(decision)
            self.frames += 1
            if decision.handling == pb.HANDLING_ANALYSED:
                self.ticks += 1
                self.judged_ticks += decision.state in (pb.STATE_NORMAL, pb.STATE_ALARM)


def _frames(video: str, seconds: float) -> Iterator[SourceFrame]:
    with open_source(video) as source:
        yield from takewhile(lambda frame: frame.time_seconds < seconds, source.frames())
