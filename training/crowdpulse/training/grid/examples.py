"""Labelled descriptors, taken from measured clips."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crowdpulse.features.grid import GridExtractor
from crowdpulse.features.grid.rows import DESCRIPTOR, Bulk, Crowds
from crowdpulse.features.grid.settings import GridSettings
from crowdpulse.features.grid.window import CLOCK_SLACK_SECONDS
from crowdpulse.motion.records import Observation
from crowdpulse.stage.interface import Floats, Indices
from crowdpulse.stage.presets import DEFAULT
from crowdpulse.training.grid.measuring import grid_alone
from crowdpulse.v1.decision_pb2 import PATTERN_ONE_WAY, PATTERN_TWO_WAY
from crowdpulse.video.sampling import Ticker

MIN_CLIPS = 2
HURRIED_SHARE = 0.3
MAX_HURRY = 5.0
PACE_COLUMN = Bulk._fields.index("log_pace") - len(Bulk._fields)


def descriptors(
    observations: Iterable[Observation], grid: GridSettings, gap_seconds: float = 0.0
) -> Iterator[Floats]:
    """The whole crowd's, at least `gap_seconds` apart, wherever something moves and the window is full."""
    extractor, ticker, seen_seconds = GridExtractor(grid_alone(DEFAULT.name), grid), Ticker(gap_seconds), 0.0
    for observation in observations:
        rows = Crowds(**extractor.extract(observation)).rows
        seen_seconds += observation.motion.elapsed_seconds
        if (
            len(rows)
            and seen_seconds >= grid.window_seconds - CLOCK_SLACK_SECONDS
            and ticker.take(seen_seconds)
        ):
            yield rows[0, DESCRIPTOR]


@dataclass(frozen=True)
class Examples:
    descriptors: Floats
    patterns: Indices
    clips: Indices
    """Ticks of one clip are alike, so they must never be split between training and testing."""

    @classmethod
    def of(cls, clips: Iterable[tuple[int, Iterable[Floats]]]) -> Self:
        """From each clip's pattern and descriptors. A pattern with too few clips to test is left out."""
        rows = [(row, pattern, index) for index, (pattern, clip) in enumerate(clips) for row in clip]
        counts = Counter(pattern for pattern, _ in {row[1:] for row in rows})
        rows = [row for row in rows if counts[row[1]] >= MIN_CLIPS]
        return cls(*(np.array(column) for column in zip(*rows, strict=True)))

    def with_hurried_flows(self, seed: int) -> Self:
        """A flow is the same flow at a run. Without this only radial clips are fast, and a surge is named as one."""
        random, descriptors = np.random.default_rng(seed), self.descriptors.copy()
        flows = np.isin(self.patterns, (PATTERN_ONE_WAY, PATTERN_TWO_WAY))
        hurried = flows & (random.random(len(flows)) < HURRIED_SHARE)
        descriptors[hurried, PACE_COLUMN] += random.uniform(0, np.log(MAX_HURRY), np.count_nonzero(hurried))
        return replace(self, descriptors=descriptors)
