"""How rare a pattern is on one camera, on the common scale."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.scoring.calibration import Calibrations, Limits
from crowdpulse.stage.interface import Arrays
from crowdpulse.v1 import decision_pb2 as pb

RADIAL: dict[int, str] = {pb.PATTERN_EXPLOSION: "explosion", pb.PATTERN_IMPLOSION: "implosion"}

LIMITS = Limits(young_floor=8.0, mature_floor=6.5, peak_over_bulk=4.0)
"""In people who move straight out or in at the usual speed: a handful can do that by chance."""

HARMLESS_SCORE = 0.3
"""For a flow or milling that was never seen here. It is a change of routine, and must not help towards an alarm."""
USUAL_SHARE = 0.1  # of the time: a pattern seen this often is not rare at all


@dataclass(frozen=True, slots=True)
class Sighting:
    """What one tick showed."""

    seconds: float
    pattern: int
    strengths: dict[int, float]
    """Of each radial pattern, in the units of LIMITS."""
    settled: bool


class Rarity:
    def __init__(self) -> None:
        self._seconds = [0.0] * len(pb.Pattern.values())
        self._calibrations = Calibrations(dict.fromkeys(RADIAL.values(), LIMITS))

    def of_strength(self, pattern: int, strength: float) -> float:
        """1 for an explosion or an implosion clearly stronger than any in this camera's normal life."""
        return strength / self._calibrations.level(RADIAL[pattern])

    def of_pattern(self, pattern: int) -> float:
        """From 0 to HARMLESS_SCORE. Nothing is learned while nobody moves, so stillness is never rare."""
        if pattern == pb.PATTERN_STILL or not (total_seconds := sum(self._seconds)):
            return 0.0
        return HARMLESS_SCORE * max(1 - self._seconds[pattern] / (USUAL_SHARE * total_seconds), 0)

    def learn(self, sighting: Sighting) -> None:
        self._seconds[sighting.pattern] += sighting.seconds
        strengths = {RADIAL[pattern]: strength for pattern, strength in sighting.strengths.items()}
        self._calibrations.add(strengths, sighting.seconds, sighting.settled)

    def snapshot(self) -> Arrays:
        return {"seconds": np.array(self._seconds), **self._calibrations.snapshot()}

    def restore(self, arrays: Arrays) -> None:
        self._seconds = arrays["seconds"].tolist()
        self._calibrations.restore(arrays)
