"""Turns a method's raw statistic into a score on the common scale, from normal footage alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from crowdpulse.stage.interface import Arrays
from crowdpulse.stage.learned import restore_parts, snapshot_parts

BIN_TOPS = np.geomspace(1e-3, 1e3, 1024)

HALF_MATURE_SECONDS = 30.0
MATURE_MARGIN = 1.25
YOUNG_MARGIN = 1.35
MAX_DRIFT = 1.15
PEAK_SECONDS = 0.3  # normal's peak is what it passed for this long in all
PEAK_SHARE = 1e-5

# The most of the learning footage that may be an incident, without later ones being missed.
INCIDENT_SECONDS = 5.0
INCIDENT_SHARE = (0.002, 0.4)


@dataclass(frozen=True)
class Limits:
    """What is known of a statistic before any footage is seen."""

    young_floor: float
    """The lowest alarm level for a camera that has only just been seen."""
    mature_floor: float
    """The lowest alarm level ever: a calm camera must not alarm at the first brisk walker."""
    peak_over_bulk: float
    """A peak further than this above the bulk of the footage is taken for an incident, and not learned."""
    tail: float = 1.0
    """Widens the margin, and the drift allowed, for a statistic that rests near 0: its peaks vary far more."""


class Calibration:
    """A histogram of the statistic over held-out normal time, so its size is fixed however long that is."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._seconds = np.zeros(len(BIN_TOPS))
        self._level: float | None = None
        self._ceiling = np.inf

    def add(self, value: float, seconds: float) -> None:
        self._seconds[min(int(BIN_TOPS.searchsorted(value)), len(BIN_TOPS) - 1)] += seconds
        self._level = None

    def settle(self) -> None:
        """From the first call on, the level can rise only a little, however the statistic creeps up."""
        if np.isinf(self._ceiling):
            self._ceiling = MAX_DRIFT * max(self.alarm_level, self._limits.tail * self._limits.young_floor)

    @property
    def alarm_level(self) -> float:
        """The value that scores 1. Its margin over normal starts wide, and narrows as evidence grows."""
        if self._level is None:
            self._level = min(self._find_level(), self._ceiling)
        return self._level

    def _find_level(self) -> float:
        limits = self._limits
        from_top = self._seconds[::-1].cumsum()
        total = float(from_top[-1])
        if total <= PEAK_SECONDS * 2:
            return limits.young_floor
        incident = min(INCIDENT_SECONDS + INCIDENT_SHARE[0] * total, INCIDENT_SHARE[1] * total)
        peak, bulk = BIN_TOPS[::-1][from_top.searchsorted([PEAK_SECONDS + PEAK_SHARE * total, incident])]
        youth = HALF_MATURE_SECONDS / (HALF_MATURE_SECONDS + total)
        margin = limits.tail * (MATURE_MARGIN + youth * (YOUNG_MARGIN - MATURE_MARGIN))
        floor = limits.mature_floor + youth * (limits.young_floor - limits.mature_floor)
        return float(max(margin * min(peak, limits.peak_over_bulk * bulk), floor))

    def snapshot(self) -> Arrays:
        return {"seconds": self._seconds.copy(), "ceiling": np.array([self._ceiling])}

    def restore(self, arrays: Arrays) -> None:
        self._seconds = arrays["seconds"].copy()
        self._level, self._ceiling = None, arrays["ceiling"].item()


class Calibrations:
    """One for each of a method's statistics, by name."""

    def __init__(self, limits: Mapping[str, Limits]) -> None:
        self._each = {name: Calibration(its_limits) for name, its_limits in limits.items()}

    def level(self, name: str) -> float:
        return self._each[name].alarm_level

    def scores(self, statistics: Mapping[str, float]) -> dict[str, float]:
        return {name: value / self._each[name].alarm_level for name, value in statistics.items()}

    def add(self, statistics: Mapping[str, float], seconds: float, settled: bool) -> None:
        for name, value in statistics.items():
            if settled:
                self._each[name].settle()
            self._each[name].add(value, seconds)

    def snapshot(self) -> Arrays:
        return snapshot_parts(self._each)

    def restore(self, arrays: Arrays) -> None:
        restore_parts(self._each, arrays)
