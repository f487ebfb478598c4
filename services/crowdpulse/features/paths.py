"""The twelve features of each track's path (Kumar and Bhatnagar, 2017)."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.motion.records import Observation
from crowdpulse.motion.tracking.records import NO_TRACKS, Tracks
from crowdpulse.stage.interface import Arrays, Floats, StageSettings
from crowdpulse.stage.presets import DEFAULT, PAPER

PATHS_VERSION = 1
FEATURES = ("increasing", "decreasing", "irregular", "speed", "variance", "entropy")
"""Columns 0 to 5 for x, and 6 to 11 for y."""
FEATURE_COUNT = 2 * len(FEATURES)
SPEED, VARIANCE = (slice(FEATURES.index(name), None, len(FEATURES)) for name in ("speed", "variance"))
NO_PATHS: Arrays = {
    "ids": NO_TRACKS.track_ids,
    "heads": NO_TRACKS.track_heads,
    "features": np.empty((0, FEATURE_COUNT), np.float32),
}

MIN_STEPS = 3
STILL_OVER_USUAL = 0.1  # a smaller step is jitter, and has no sign
ENTROPY_BINS_PER_USUAL_PATH = 4


@dataclass(frozen=True)
class PathSettings:
    steps: int
    """How many of a track's latest steps make its path. More is steadier, and slower to see a change."""
    relative: bool
    """Measure a path against the usual walk of the same duration, and its speed as the crow flies."""
    seconds: float | None = None
    """A slow camera's paths have fewer steps, so as to last no longer than this."""


SETTINGS = {
    DEFAULT.name: PathSettings(steps=10, relative=True, seconds=1.05),
    PAPER.name: PathSettings(steps=100, relative=False),  # the length of the paper's UCSD clips
}


def path_features(steps: Floats, usual_steps: Floats, settings: PathSettings) -> Floats:
    """(n, 12), from steps (n, 2, k) and the usual length of each (n, 1, k), in pixels.

    Steps are newest first, and both arrays are 0 from before a track began.
    """
    real = usual_steps > 0
    shares = (real / real.sum(axis=2, keepdims=True, dtype=np.float32)).mT
    still = STILL_OVER_USUAL * usual_steps
    positions = bins = steps.cumsum(axis=2)
    # Each feature is the mean of one term over a path's steps.
    terms = np.zeros((len(steps), 2, len(FEATURES), steps.shape[2]), np.float32)
    increasing, decreasing, irregular, speed, variance, entropy = terms.transpose(2, 0, 1, 3)
    increasing[:], decreasing[:] = steps > still, steps < -still
    signs = increasing - decreasing
    irregular[..., 1:] = signs[..., 1:] * signs[..., :-1] < 0
    if settings.relative:
        positions /= usual_steps.sum(axis=2, keepdims=True)
        speed[:], bins = np.abs(positions[..., -1:]), positions * ENTROPY_BINS_PER_USUAL_PATH
    else:
        speed[:] = np.abs(steps) / (usual_steps @ shares)
    variance[:] = np.square(positions - positions @ shares)
    entropy[:] = _surprise_bits(np.rint(bins), shares)
    return np.asarray(np.vecdot(terms.reshape(len(steps), FEATURE_COUNT, steps.shape[2]), shares.mT))


def _surprise_bits(values: Floats, shares: Floats) -> Floats:
    """−log₂ p of each value. Its mean is the entropy, −Σ p log₂ p over the distinct values."""
    alike = (values[..., None] == values[..., None, :]).astype(np.float32)
    return np.asarray(-np.log2(np.vecdot(alike, shares.mT[:, None])))


def path_speed(features: Floats) -> Floats:
    """(n,), in multiples of the usual."""
    return np.asarray(np.hypot(*features[:, SPEED].T))


class Paths:
    """The latest steps of every track."""

    def __init__(self, settings: PathSettings) -> None:
        self._settings = settings
        self._ids: list[int] = []
        self._history = np.zeros((0, 3, settings.steps), np.float32)
        """For each track: steps in x, in y, and their usual length."""

    def describe(self, tracks: Tracks) -> Arrays:
        """The `ids`, `heads` and `features` of the tracks that are in sight and long enough to judge."""
        if tracks.span_seconds or len(tracks.track_ids) != len(self._ids):
            self._remember(tracks)
        (ready,) = (tracks.in_sight & (self._history[:, 2, MIN_STEPS - 1] > 0)).nonzero()
        if not len(ready):
            return NO_PATHS
        history = self._history.take(ready, axis=0)
        return {
            "ids": tracks.track_ids[ready],
            "heads": tracks.track_heads.take(ready, axis=0),
            "features": path_features(history[:, :2], history[:, 2:], self._settings),
        }

    def _remember(self, tracks: Tracks) -> None:
        """A new track's path begins with its next step."""
        ids, history = tracks.track_ids.tolist(), self._history
        new: list[int] = []
        if ids != self._ids:
            rows = {number: row for row, number in enumerate(self._ids)}
            new = [row for row, number in enumerate(ids) if number not in rows]
            blank = np.zeros((1, *history.shape[1:]), np.float32)
            history = np.concatenate([history, blank]).take([rows.get(number, -1) for number in ids], axis=0)
        history[:, :, 1:] = history[:, :, :-1]
        history[:, :2, 0] = tracks.step_pixels
        history[:, 2, 0] = tracks.usual_pixels_per_second * tracks.span_seconds
        if (seconds := self._settings.seconds) and tracks.span_seconds * self._settings.steps > seconds:
            history[:, :, max(round(seconds / tracks.span_seconds), MIN_STEPS) :] = 0
        if new:
            history[new] = 0
        self._ids, self._history = ids, history


class PathsExtractor:
    def __init__(self, settings: StageSettings) -> None:
        self._paths = Paths(SETTINGS[settings.preset])

    def extract(self, observation: Observation) -> Arrays:
        """Nothing while there is no path to judge."""
        paths = (
            self._paths.describe(Tracks.from_arrays(observation.arrays)) if observation.arrays else NO_PATHS
        )
        return {} if paths is NO_PATHS else paths
