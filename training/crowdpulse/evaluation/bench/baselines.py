"""The two yardsticks, the Farnebäck loop and decoding alone, and a cost measured against them."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import av
import cv2

from crowdpulse.video.sampling import Picture, resize
from crowdpulse.video.sources import SourceFrame, open_source

BASELINE_WIDTH_PIXELS = 320
FARNEBACK_FRAMES = 120  # it costs the same on every frame, and a great deal


@dataclass(frozen=True)
class Baselines:
    """CPU time for each frame of one video."""

    decoding_ms: float
    farneback_ms: float


@dataclass(frozen=True)
class Cost:
    """CPU time for each frame, decoding included."""

    ms_per_frame: float
    times_farneback: float
    """In speed, so more is better."""
    times_decoding: float
    """In cost, so less is better."""

    COLUMNS = ("ms a frame", "Speed, × Farnebäck", "Cost, × decoding")

    @classmethod
    def of(cls, ms_per_frame: float, baselines: Baselines) -> "Cost":
        return cls(ms_per_frame, baselines.farneback_ms / ms_per_frame, ms_per_frame / baselines.decoding_ms)

    @property
    def cells(self) -> tuple[str, ...]:
        return f"{self.ms_per_frame:.2f}", f"{self.times_farneback:.1f}", f"{self.times_decoding:.2f}"


def farneback_loop(frames: Iterable[SourceFrame]) -> Iterator[None]:
    """The least that a detector built on dense flow has to do. It yields after each pair."""
    no_first_guess: Any = None
    for a, b in pairwise(_at_baseline_width(frame.grey()) for frame in frames):
        if a.shape == b.shape:
            cv2.calcOpticalFlowFarneback(a, b, no_first_guess, 0.5, 3, 15, 3, 5, 1.2, 0)
        yield


def decoding_alone(video: Path) -> Iterator[av.VideoFrame]:
    """Plain PyAV on one thread, with no code of ours."""
    with av.open(f"file:{video}") as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        yield from container.decode(stream)


def time_farneback_ms(video: Path) -> float:
    with open_source(str(video)) as source:
        return cpu_ms_each(islice(farneback_loop(source.frames()), FARNEBACK_FRAMES))


def time_baselines(video: Path) -> Baselines:
    return Baselines(cpu_ms_each(decoding_alone(video)), time_farneback_ms(video))


def cpu_ms_each(steps: Iterable[object]) -> float:
    start = time.process_time()
    count = sum(1 for _ in steps)
    return 1000 * (time.process_time() - start) / count


def exhaust(steps: Iterable[object]) -> None:
    deque(steps, maxlen=0)


def _at_baseline_width(grey: Picture) -> Picture:
    rows, cols = grey.shape
    return resize(grey, (BASELINE_WIDTH_PIXELS, max(round(rows * BASELINE_WIDTH_PIXELS / cols), 1)))
