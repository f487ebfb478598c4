"""Pools the clouds of the last few ticks."""

from collections import deque

import numpy as np

from crowdpulse.features.grid.points import NO_POINTS, WEIGHT
from crowdpulse.stage.interface import Floats

CLOCK_SLACK_SECONDS = 1e-6


class Window:
    def __init__(self, longest_seconds: float) -> None:
        self._longest_seconds = longest_seconds
        self._clock_seconds = 0.0
        self._ticks: deque[tuple[float, Floats]] = deque()
        self._last_motion_seconds = -np.inf

    def add(self, cloud: Floats, elapsed_seconds: float) -> None:
        """A gap, in which no time is known to have passed, starts it afresh."""
        self._clock_seconds += elapsed_seconds
        expired_seconds = self._start_of(self._longest_seconds)
        while self._ticks and (self._ticks[0][0] <= expired_seconds or not elapsed_seconds):
            self._ticks.popleft()
        self._ticks.append((self._clock_seconds, cloud))
        if cloud.size:
            self._last_motion_seconds = self._clock_seconds

    def pooled(self, seconds: float) -> Floats:
        """The latest tick and those of so long before it, as one cloud whose sums are means over time."""
        start_seconds = self._start_of(seconds)
        if self._last_motion_seconds < min(start_seconds, self._clock_seconds):
            return NO_POINTS
        clouds = [cloud for time, cloud in self._ticks if time > start_seconds] or [self._ticks[-1][1]]
        pooled = np.concatenate(clouds, axis=1)
        pooled[WEIGHT:] /= len(clouds)
        return pooled

    def _start_of(self, seconds: float) -> float:
        return self._clock_seconds - seconds + CLOCK_SLACK_SECONDS
