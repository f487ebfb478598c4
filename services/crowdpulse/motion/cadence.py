"""The true time between two pictures, when their timestamps mislead.

In doubt it errs long: too short a time makes walkers run.
"""

import math
from collections import deque

from crowdpulse.stage.interface import Floats

PADDED_PICTURES = 10  # with more new pictures than this in a row, the camera keeps up with the ticks
MEMORY_PICTURES = 24  # a sudden delay of the stamps is spread over this many
JITTER_TOLERANCE = 1.05
MIN_WITNESSES = 20  # particles
EVIDENCE_MEMORY = 0.9
SURE_EVIDENCE = 0.35


class Cadence:
    """Frames that are stamped as they arrive come in bursts, but were taken evenly: their count gives the time.

    So does the count of new pictures, where a recorder pads a slow camera with repeats.
    A camera whose rate varies stamps its frames truly. People keep their pace, so their steps show which it is.
    """

    def __init__(self) -> None:
        self._pictures_since_repeat = PADDED_PICTURES
        self._padded = False
        self._recent: deque[tuple[float, int]] = deque(maxlen=MEMORY_PICTURES)
        """Each span in seconds, and the pictures that the camera took in it."""
        self._spans = (1.0, 1.0)
        """The latest, in seconds: as stamped, and as counted."""
        self._last_speeds: tuple[float, float] | None = None
        self._evidence_for_count = 0.0

    def repeated(self) -> None:
        self._pictures_since_repeat = 0

    def true_span(self, span_seconds: float, frames: int) -> float:
        """Of two pictures whose timestamps, and places in the stream, lie this far apart."""
        counted_seconds = self._counted(span_seconds, frames)
        self._spans = span_seconds, counted_seconds
        if abs(self._evidence_for_count) >= SURE_EVIDENCE:
            return self._spans[self._evidence_for_count > 0]
        return counted_seconds if counted_seconds > JITTER_TOLERANCE * span_seconds else span_seconds

    def observe(self, speeds: Floats, span_seconds: float) -> None:
        """Of the particles that were measured over the latest span."""
        last, self._last_speeds = self._last_speeds, None
        if len(speeds) < MIN_WITNESSES:
            return
        step = float(speeds.sum()) / len(speeds) * span_seconds
        self._last_speeds = stamped, counted = step / self._spans[0], step / self._spans[1]
        if last:
            gain = abs(math.log(stamped / last[0])) - abs(math.log(counted / last[1]))
            self._evidence_for_count = EVIDENCE_MEMORY * self._evidence_for_count + gain

    def _counted(self, span_seconds: float, frames: int) -> float:
        self._pictures_since_repeat += 1
        if (padded := self._pictures_since_repeat <= PADDED_PICTURES) != self._padded:
            self._padded = padded
            self._recent.clear()
        self._recent.append((span_seconds, taken := 1 if padded else frames))
        seconds, pictures = map(sum, zip(*self._recent, strict=True))
        return float(taken * seconds / pictures)
