"""The hybrid tracker: block matching and a moving average, joined by the zero-stopping constraint."""

import math
from dataclasses import dataclass

import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.motion.tracking import heads
from crowdpulse.motion.tracking.blocks import BlockMatcher, Points
from crowdpulse.motion.tracking.records import TRACK, State, joined
from crowdpulse.motion.tracking.support import Field, Support
from crowdpulse.stage.interface import Floats, Mask
from crowdpulse.stage.presets import DEFAULT, PAPER

MAX_TRACKS = 256
SEED_EVERY_SECONDS = 0.25
AVERAGE_SECONDS = 0.4
"""The time constant of the moving average of velocity."""
MAX_COAST_SECONDS = 1.0
MAX_UNSEEN_SECONDS = 1.0
MAX_UPRIGHT = 6  # a person whose legs are hidden outlasts this many checks that they look like a shadow
MIN_SUPPORT = 0.1
MOVING_OVER_USUAL = 0.25
STOPPED_SHARE = 0.2  # a match this much slower than the average counts as zero
CENTRING_SECONDS = 0.25
MIDDLE_BELOW_HEAD_HEIGHTS = 0.4


@dataclass(frozen=True)
class TrackerSettings:
    search_radius: int
    """In pitches of the block. Its square sets the cost of matching."""
    guided: bool
    """Search around the particles' flow, not around the moving average's prediction."""
    centred: bool
    """Keep drawing each track to the top of its moving body, so that small errors do not add up."""
    zero_stopping: bool = True
    """Without it a track stops dead, or jumps, wherever its head is hidden."""


SETTINGS = {
    DEFAULT.name: TrackerSettings(search_radius=2, guided=True, centred=True),
    PAPER.name: TrackerSettings(search_radius=5, guided=False, centred=False),
}


class HybridTracker:
    def __init__(self, settings: TrackerSettings) -> None:
        self._settings = settings
        self._matcher = BlockMatcher(settings.search_radius)
        self.tracks: State = np.zeros(0, TRACK)
        """Oldest first, so ids rise."""
        self._next_id = 1
        self._unseeded_seconds = math.inf

    def clear(self) -> None:
        self.tracks, self._unseeded_seconds = self.tracks[:0], math.inf

    def update(self, pair: Pair, field: Field) -> None:
        if len(self.tracks):
            self._advance(pair, field)
        self._unseeded_seconds += pair.span_seconds
        if self._unseeded_seconds >= SEED_EVERY_SECONDS:
            self._unseeded_seconds = 0.0
            self._renew(pair, field)

    def _advance(self, pair: Pair, field: Field) -> None:
        tracks, seconds = self.tracks, pair.span_seconds
        head, height, average = tracks["head"], tracks["height"], tracks["average"]
        midway = head + average * (seconds / 2)  # particles lie where a person was, as well as where they are
        support = field.support(midway, height, average, tracks["usual_speed"])
        step = tracks["step"] = self._steps(pair, support)
        head += step
        if self._settings.centred:
            head += support.off_centre * (1 - math.exp(-seconds / CENTRING_SECONDS))
        average += (step / seconds - average) * (1 - math.exp(-seconds / AVERAGE_SECONDS))
        tracks["usual_speed"] = support.usual_speed
        tracks["unseen_seconds"] = (tracks["unseen_seconds"] + seconds) * (support.share < MIN_SUPPORT)
        rows, cols = pair.now.shape
        inside = (np.minimum(head.real, head.imag) >= 0) & (head.real < cols) & (head.imag < rows)
        self.tracks = tracks.compress(inside & (tracks["unseen_seconds"] <= MAX_UNSEEN_SECONDS))

    def _steps(self, pair: Pair, support: Support) -> Points:
        """How far each track has moved. This is all that another kind of tracker need replace."""
        tracks, seconds = self.tracks, pair.span_seconds
        predicted = tracks["average"] * seconds
        guess = support.velocity * seconds if self._settings.guided else predicted
        matched, good = self._matcher.match(pair, tracks["head"], tracks["height"], guess)
        if not self._settings.zero_stopping:
            return matched
        stalled = stalls(matched, good, predicted, tracks["usual_speed"] * seconds)
        coasted = tracks["coasted_seconds"] = (tracks["coasted_seconds"] + seconds) * stalled
        return np.where(stalled & (coasted <= MAX_COAST_SECONDS), guess, matched)

    def _renew(self, pair: Pair, field: Field) -> None:
        """Ends tracks on shadows and the younger of two on one person, and starts one on each person without."""
        tracks = self.tracks
        tracks["height"] = field.height_at(tracks["head"].imag + MIDDLE_BELOW_HEAD_HEIGHTS * tracks["height"])
        posture = heads.posture(field, tracks["head"], tracks["height"])
        tracks["upright"] = np.minimum(tracks["upright"] + posture, MAX_UPRIGHT)
        tracks = tracks.compress(tracks["upright"] >= 0)
        claims = heads.Claims(field)
        kept = tracks.compress(claims.stake(tracks))
        born = heads.find_heads(pair, field, claims)[: MAX_TRACKS - len(kept)]
        born["id"] = np.arange(self._next_id, self._next_id + len(born))
        self._next_id += len(born)
        self.tracks = joined(kept, born)


def stalls(matched: Points, good: Mask, predicted: Points, usual_step: Floats) -> Mask:
    """The zero-stopping constraint: the match is zero or poor, while the average says that the person moves."""
    expected = np.abs(predicted)
    stopped = np.abs(matched) < STOPPED_SHARE * expected
    return (stopped | ~good) & (expected > MOVING_OVER_USUAL * usual_step)
