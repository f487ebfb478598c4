"""Time and memory of the real commands, over a minute of video and over an hour."""

import os
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from itertools import product, takewhile
from pathlib import Path
from statistics import median
from typing import Any

from crowdpulse.evaluation.bench.baselines import Cost, time_baselines
from crowdpulse.evaluation.bench.commands import usage_of
from crowdpulse.evaluation.bench.inputs import repeat
from crowdpulse.evaluation.markdown import markdown
from crowdpulse.evaluation.progress import Progress, silent
from crowdpulse.video.sources import open_source
from crowdpulse.video.writer import VideoWriter

LENGTHS_SECONDS = (60.0, 3600.0)
MAX_LOOP_SECONDS = 60.0
EARLY = (0.1, 0.2)  # shares of the run; a short one is still starting then
LATE = (0.85, 0.95)  # before shutting down
COMMANDS = {"watch": ["--decisions", os.devnull], "learn": ["--camera", "bench"]}


@dataclass(frozen=True)
class Resident:
    early_mb: float
    late_mb: float
    peak_mb: float


@dataclass(frozen=True)
class Run:
    command: str
    video_minutes: float
    cost: Cost
    resident: Resident


@dataclass(frozen=True)
class Lengths:
    runs: list[Run]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def markdown(self) -> str:
        rows = (
            (
                f"`{run.command}`, {run.video_minutes:.0f} min",
                *run.cost.cells,
                *(f"{mb:.0f} MB" for mb in astuple(run.resident)),
            )
            for run in self.runs
        )
        return markdown(("By length, starting included", *Cost.COLUMNS, "Early", "Late", "Peak"), rows)


def measure_lengths(
    video: str,
    options: Sequence[str],
    folder: Path,
    lengths_seconds: Sequence[float] = LENGTHS_SECONDS,
    progress: Progress = silent,
) -> Lengths:
    """Loops the start of the video, in a scratch folder. Both commands are given the options."""
    loop, looped, runs = folder / "loop.mp4", folder / "looped.mp4", []
    loop_seconds, fps = _encode_start(video, loop)
    baselines = time_baselines(loop)
    for (command, own), seconds in product(COMMANDS.items(), lengths_seconds):
        progress(f"Running {command} on {seconds:g} s of video", 0)
        frames = repeat(loop, loop_seconds, looped, seconds)
        usage = usage_of([command, str(looped), *own, "--store", str(folder / "store"), *options])
        cost = Cost.of(1000 * usage.cpu_seconds / frames, baselines)
        runs.append(Run(command, frames / fps / 60, cost, summarise(usage.samples_mb)))
    return Lengths(runs)


def summarise(samples_mb: Sequence[float]) -> Resident:
    def typical(shares: tuple[float, float]) -> float:
        first, last = (int(share * len(samples_mb)) for share in shares)
        return median(samples_mb[first : last + 1])

    return Resident(typical(EARLY), typical(LATE), max(samples_mb))


def _encode_start(video: str, path: Path) -> tuple[float, float]:
    """Returns its length in seconds, and its frame rate."""
    with open_source(video) as source, VideoWriter(path, source.fps) as writer:
        for frame in takewhile(lambda frame: frame.time_seconds < MAX_LOOP_SECONDS, source.frames()):
            writer.write(frame.rgb(), frame.time_seconds)
            seconds = frame.time_seconds + 1 / source.fps
    return seconds, source.fps
