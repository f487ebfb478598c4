"""The true time between two pictures, when their timestamps mislead.

In doubt it errs long: too short a time makes walkers run.
"""

import math

from crowdpulse.stage.interface import Floats

MEMORY_PICTURES = 2  # with more new pictures than this in a row, the camera keeps up with the ticks
PERIOD_RATE = 0.1
JITTER_TOLERANCE = 1.05
MIN_WITNESSES = 20  # particles
EVIDENCE_MEMORY = 0.9
SURE_EVIDENCE = 0.35


class Cadence:
    """Frames that are stamped as they arrive come in bursts, but were taken evenly: their count gives the time.

    A camera whose rate varies stamps its frames truly. People keep their pace, so their steps show which it is.
    """

    def __init__(self) -> None:
        self._pictures_since_repeat = MEMORY_PICTURES
        self._mean_span_seconds = 0.0
        self._recent_seconds = self._recent_frames = 0.0
        self._spans = (1.0, 1.0)
        """The latest, in seconds: as stamped, and as counted."""
        self._last_speeds: tuple[float, float] | None = None
        self._evidence_for_count = 0.0

    def repeated(self) -> None:
        self._pictures_since_repeat = 0

    def true_span(self, span_seconds: float, frames: int) -> float:
        """Of two pictures whose timestamps, and places in the stream, lie this far apart."""
        return self._unpadded(self._unjittered(span_seconds, frames))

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

    def _unjittered(self, span_seconds: float, frames: int) -> float:
        self._recent_seconds += PERIOD_RATE * (span_seconds - self._recent_seconds)
        self._recent_frames += PERIOD_RATE * (frames - self._recent_frames)
        counted_seconds = frames * self._recent_seconds / self._recent_frames
        self._spans = span_seconds, counted_seconds
        if abs(self._evidence_for_count) >= SURE_EVIDENCE:
            return self._spans[self._evidence_for_count > 0]
        return counted_seconds if counted_seconds > JITTER_TOLERANCE * span_seconds else span_seconds

    def _unpadded(self, span_seconds: float) -> float:
        """A recorder pads a slow camera with repeats, so a new picture was taken at any time since the last tick."""
        self._pictures_since_repeat += 1
        if self._pictures_since_repeat > MEMORY_PICTURES:
            self._mean_span_seconds = span_seconds
            return span_seconds
        rate = 0.6 if span_seconds > self._mean_span_seconds else 0.2
        self._mean_span_seconds += rate * (span_seconds - self._mean_span_seconds)
        return max(self._mean_span_seconds, span_seconds if self._pictures_since_repeat == 1 else 0)
