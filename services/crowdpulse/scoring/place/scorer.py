"""The place scorer: crowd speed, fast movers and counterflow."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.motion.records import Motion, Observation
from crowdpulse.scoring.calibration import Calibrations, Limits
from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.place import explaining
from crowdpulse.scoring.place.directions import DirectionMap, come_far
from crowdpulse.scoring.place.speed import crowd_excess, mover_speeds, patches_of
from crowdpulse.scoring.regions import EXPLAIN_FROM
from crowdpulse.scoring.smoothing import Mostly, Sustained, allowed_growth
from crowdpulse.stage.interface import Arrays, Floats, StageSettings
from crowdpulse.stage.learned import restore_parts, snapshot_parts
from crowdpulse.stage.zones import covered, muting
from crowdpulse.v1.decision_pb2 import KIND_COUNTERFLOW, KIND_FAST_MOVER, KIND_SURGE

LIMITS = {
    "crowd_excess": Limits(young_floor=0.15, mature_floor=0.145, peak_over_bulk=4.0, tail=1.4),
    "mover_speed": Limits(young_floor=2.5, mature_floor=1.8, peak_over_bulk=1.5, tail=1.12),
    "people_against": Limits(young_floor=2.2, mature_floor=1.2, peak_over_bulk=3.0),
}
HELD_TICKS = {"crowd_excess": 2, "mover_speed": 3, "people_against": 2}  # a swinging leg is fast for two
AGAINST_WINDOW_SECONDS = 1.5
"""People who are distant or often hidden cannot be followed far, so they count once they have kept on for a while."""
LEAST_PEOPLE_AGAINST = (2.1, LIMITS["people_against"].mature_floor)
"""To raise an alarm against a flow that only a few have walked, however long it was watched; and an established one."""
MOVER_SUSPECT_FROM = 0.8
"""Below this a mover's score falls steeply: any walker is half way to the level, which is no sign of anything."""


@dataclass(frozen=True, slots=True)
class PlaceLesson:
    motion: Motion
    statistics: dict[str, float]


class PlaceScorer:
    version = "1"
    ready = True  # the scene map, which it scores against, is learned by the motion stage

    def __init__(self, settings: StageSettings) -> None:
        self._explain_from = EXPLAIN_FROM * settings.alarm_level
        self._zones = settings.zones
        self._directions = DirectionMap()
        self._calibrations = Calibrations(LIMITS)
        self._sustained = {name: Sustained(ticks) for name, ticks in HELD_TICKS.items()}
        self._kept_against = Mostly(AGAINST_WINDOW_SECONDS)

    def score(self, observation: Observation) -> tuple[Finding, PlaceLesson]:
        motion = observation.motion
        if len(motion.particles) == 0:
            self._kept_against.update(0.0, motion.elapsed_seconds)
            scores, lesson = self._scored(dict.fromkeys(LIMITS, 0.0), motion)
            return Finding(max(scores.values())), lesson
        patches = patches_of(motion)
        movers = self._unmuted(mover_speeds(patches, motion), motion, KIND_FAST_MOVER)
        against = self._unmuted(self._directions.against(motion), motion, KIND_COUNTERFLOW)
        now = {
            "crowd_excess": crowd_excess(patches, self._unmuted(motion.crowd, motion, KIND_SURGE)),
            "mover_speed": float(movers.max(initial=0)),
            "people_against": self._people_against(motion, against),
        }
        scores, lesson = self._scored(now, motion)
        if (score := max(scores.values())) < self._explain_from:
            return Finding(score), lesson
        if score == scores["people_against"]:
            return explaining.counterflow(motion, against, score), lesson
        return explaining.too_fast(motion, patches, movers, score), lesson

    def _people_against(self, motion: Motion, against: Floats) -> float:
        kept_on = self._kept_against.update(float(motion.people @ against), motion.elapsed_seconds)
        return max(
            float(motion.people @ (against * come_far(motion))), self._directions.established * kept_on
        )

    def _scored(self, now: dict[str, float], motion: Motion) -> tuple[dict[str, float], PlaceLesson]:
        growth = {"crowd_excess": allowed_growth(motion.span_seconds)}  # the others do not rest near 0
        statistics = {
            name: self._sustained[name].update(value, growth.get(name, 1.0)) for name, value in now.items()
        }
        scores = self._calibrations.scores(statistics)
        scores["mover_speed"] *= min(scores["mover_speed"] / MOVER_SUSPECT_FROM, 1) ** 3
        least = float(np.interp(self._directions.established, (0, 1), LEAST_PEOPLE_AGAINST))
        scores["people_against"] = min(scores["people_against"], statistics["people_against"] / least)
        return scores, PlaceLesson(motion, statistics)

    def _unmuted(self, values: Floats, motion: Motion, kind: int) -> Floats:
        """Zero where the kind is switched off, so that a road cannot drown out the pavement beside it."""
        if not (zones := muting(self._zones, kind)):
            return values
        particles = motion.particles
        return values * ~covered(zones, particles.grid_shape)[particles.rows, particles.cols]

    def learn(self, lesson: PlaceLesson) -> None:
        self._directions.learn(lesson.motion)
        self._calibrations.add(lesson.statistics, lesson.motion.elapsed_seconds, lesson.motion.settled)

    def snapshot(self) -> Arrays:
        return snapshot_parts({"directions": self._directions, "levels": self._calibrations})

    def restore(self, arrays: Arrays) -> None:
        restore_parts({"directions": self._directions, "levels": self._calibrations}, arrays)
