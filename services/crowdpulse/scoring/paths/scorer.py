"""The paths scorer: how much of the crowd has abnormal paths, and the strangest of them."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.features.paths import path_speed
from crowdpulse.motion.records import Motion, Observation
from crowdpulse.scoring.calibration import Calibrations, Limits
from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.models import Model
from crowdpulse.scoring.paths.network import DIRECTIONS, Network
from crowdpulse.scoring.paths.pace import Pace
from crowdpulse.scoring.regions import SUPPORT_EXPLAIN_FROM, regions_around
from crowdpulse.scoring.smoothing import Majority
from crowdpulse.stage.interface import Arrays, Floats, Indices, StageSettings
from crowdpulse.stage.learned import restore_parts, snapshot_parts
from crowdpulse.v1 import decision_pb2 as pb

SCORER_VERSION = 1
LIMITS = {
    "crowd": Limits(young_floor=0.14, mature_floor=0.13, peak_over_bulk=3.0, tail=1.4),
    "strangest": Limits(young_floor=2.0, mature_floor=0.6, peak_over_bulk=3.0, tail=1.4),
}
MAJORITY_TICKS = {"crowd": 3, "strangest": 7}  # one track can jump to a neighbour; a crowd's cannot all do so
CALM_PATHS = 4.0
"""Every crowd is padded with this many normal paths, so that two who hurry are no surge."""
MAX_EXCESS = 1.5  # so that one very fast thing cannot pass for a crowd
STANDING_OVER_USUAL = 0.15

# With fewer abnormal paths than this, what is fast is named a fast mover, not a surge.
SURGE_SHARE = 0.35
SURGE_PATHS = 3
RUNNER_STRANGENESS = 0.2  # a hasty walker does not make a surge of a bicycle with two tracks on it

DIRECTION_VALUES = np.array([pb.Direction.Value(f"DIRECTION_{name.upper()}") for name in DIRECTIONS])
BODY_SPOTS_HEIGHTS = np.linspace(-0.1, 0.9, 16)


@dataclass(frozen=True, slots=True)
class PathsLesson:
    seconds: float
    settled: bool
    speeds: Floats
    statistics: dict[str, float]


@dataclass(frozen=True, slots=True)
class Verdicts:
    """One row for each path."""

    speed: Floats
    direction: Indices
    abnormality: Floats
    strangeness: Floats
    """The abnormality, times how far the path outruns a brisk walk: the network alone saturates."""


_NONE = np.empty(0, np.float32)
NO_VERDICTS = Verdicts(_NONE, np.empty(0, np.intp), _NONE, _NONE)


class PathsScorer:
    ready = True  # the network is trained, and the pace starts from a guess

    def __init__(self, settings: StageSettings, model: Model) -> None:
        self.version = f"{SCORER_VERSION}.{model.version}"
        self._settings = settings
        self._network = Network.from_artifact(model.artifact, model.version, settings.preset)
        self._pace = Pace()
        self._calibrations = Calibrations(LIMITS)
        self._majorities = {name: Majority(ticks) for name, ticks in MAJORITY_TICKS.items()}

    def score(self, observation: Observation) -> tuple[Finding, PathsLesson]:
        features = observation.arrays.get("features")
        verdicts = NO_VERDICTS if features is None else self._judge(features)
        excess = verdicts.strangeness.tolist()
        now = {
            "crowd": sum(min(each, MAX_EXCESS) for each in excess if each) / (len(excess) + CALM_PATHS),
            "strangest": max(excess, default=0.0),
        }
        # Slow to rise, and quick to fall once the abnormal path has gone.
        statistics = {name: min(self._majorities[name].update(value), value) for name, value in now.items()}
        score = max(self._calibrations.scores(statistics).values())
        lesson = PathsLesson(
            observation.motion.elapsed_seconds, observation.motion.settled, verdicts.speed, statistics
        )
        notes = (
            self._notes(observation.arrays, verdicts) if self._settings.include_tracks and excess else None
        )
        if (
            score < SUPPORT_EXPLAIN_FROM * self._settings.alarm_level
            or not (verdicts.abnormality > 0.5).any()
        ):
            return Finding(score, notes=notes), lesson
        regions = _regions(observation.motion, observation.arrays["heads"], verdicts.strangeness, score)
        return Finding(score, *_explain(verdicts), regions, notes), lesson

    def _judge(self, features: Floats) -> Verdicts:
        speed = path_speed(features)
        direction, abnormality = self._network.judge(self._pace.rescale(features))
        return Verdicts(
            speed, direction, abnormality, abnormality * np.maximum(speed / self._pace.brisk - 1, 0)
        )

    def _notes(self, paths: Arrays, verdicts: Verdicts) -> pb.Decision:
        columns = (
            paths["ids"] % 2**32,
            *paths["heads"].T,
            DIRECTION_VALUES[verdicts.direction] * (verdicts.speed >= STANDING_OVER_USUAL),
            verdicts.abnormality > 0.5,
            verdicts.strangeness / self._calibrations.level("strangest"),
        )
        notes = pb.Decision()
        for number, x, y, direction, abnormal, score in zip(*(c.tolist() for c in columns), strict=True):
            notes.tracks.add(id=number, x=x, y=y, direction=direction, abnormal=abnormal, score=score)
        return notes

    def learn(self, lesson: PathsLesson) -> None:
        if not lesson.settled:  # the scene map follows later drift, and bounds it
            self._pace.add(lesson.speeds, lesson.seconds)
        self._calibrations.add(lesson.statistics, lesson.seconds, lesson.settled)

    def snapshot(self) -> Arrays:
        return snapshot_parts({"pace": self._pace, "levels": self._calibrations})

    def restore(self, arrays: Arrays) -> None:
        restore_parts({"pace": self._pace, "levels": self._calibrations}, arrays)


def _explain(verdicts: Verdicts) -> tuple[int, str]:
    abnormal = verdicts.abnormality > 0.5
    count, speeds = int(abnormal.sum()), verdicts.speed[abnormal]
    runners = np.count_nonzero(verdicts.strangeness[abnormal] >= RUNNER_STRANGENESS)
    if runners >= max(SURGE_PATHS, SURGE_SHARE * len(abnormal)):
        who = f"{count} of {len(abnormal)} people followed"
        return pb.KIND_SURGE, f"{who} have abnormal paths, at {speeds.mean():.1f}x the usual speed"
    return pb.KIND_FAST_MOVER, f"something has an abnormal path, at {speeds.max():.1f}x the usual speed"


def _regions(motion: Motion, heads: Floats, strangeness: Floats, score: float) -> Floats:
    """Around the column of cells under each strange head."""
    grid_rows, grid_cols = motion.particles.grid_rows, motion.particles.grid_cols
    cols, rows = np.minimum(heads * (grid_cols, grid_rows), (grid_cols - 1, grid_rows - 1)).astype(np.intp).T
    body = rows[:, None] + motion.body_height_by_row[rows, None] * BODY_SPOTS_HEIGHTS
    rows, spots = np.clip(body, 0, grid_rows - 1).astype(np.intp).ravel(), len(BODY_SPOTS_HEIGHTS)
    return regions_around((grid_rows, grid_cols), rows, cols.repeat(spots), strangeness.repeat(spots), score)
