"""The MuST-POS scorer."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from crowdpulse.motion.records import Motion, Observation
from crowdpulse.scoring.calibration import Limits
from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.models import Model
from crowdpulse.scoring.must.boundary import Boundary
from crowdpulse.scoring.must.card import unusable
from crowdpulse.scoring.must.network import shared_network
from crowdpulse.scoring.normal import Normal, Regimen
from crowdpulse.scoring.regions import SUPPORT_EXPLAIN_FROM, regions_around
from crowdpulse.scoring.smoothing import allowed_growth
from crowdpulse.stage.interface import Arrays, Floats, StageSettings
from crowdpulse.stage.presets import DEFAULT
from crowdpulse.v1.decision_pb2 import KIND_SURGE

SCORER_VERSION = 1
DISTANCE_LIMITS = Limits(young_floor=0.22, mature_floor=0.22, peak_over_bulk=2.0, tail=1.4)
"""In the model's units: by default, 1 is a whole crowd at twice its usual speed."""
REGIMEN = Regimen(sample_rows=256, min_rows=1, refit_growth=0.5, limits=DISTANCE_LIMITS)
MAX_DRIFT_OF_LEVEL = 0.5
"""After first learning, only ticks this near its mean join the sample, so that a creeping pace is not followed."""


@dataclass(frozen=True, slots=True)
class MustLesson:
    features: Floats
    distance: float | None
    """By the boundary of the time, which had seen neither this tick nor the second before it."""
    seconds: float
    settled: bool


class MustScorer:
    def __init__(self, settings: StageSettings, model: Model) -> None:
        self._network = shared_network(model)
        self._card = self._network.card
        if self._card.preset != settings.preset:
            raise unusable(model, f"it was trained for the {self._card.preset} preset")
        self.version = f"{SCORER_VERSION}.{model.version}"
        self._explain_from = SUPPORT_EXPLAIN_FROM * settings.alarm_level
        fit = partial(Boundary.fit, components=self._card.components)
        self._normal = Normal(REGIMEN, self._card.features, Boundary, fit)
        self._first_mean: Floats | None = None
        self._last_distance = 0.0

    @property
    def ready(self) -> bool:
        return self._normal.fitted is not None

    def score(self, observation: Observation) -> tuple[Finding, MustLesson | None]:
        motion, boundary = observation.motion, self._normal.fitted
        if not observation.arrays:
            self._last_distance = 0.0
            return Finding(), None
        features = self._network.features(observation.arrays) / self._card.unit
        if boundary is None:
            return Finding(), MustLesson(features, None, motion.elapsed_seconds, motion.settled)
        distance = self._lasting(boundary.distance(features), allowed_growth(motion.span_seconds))
        level = self._normal.calibration.alarm_level if self._card.calibrated else boundary.edge.item()
        score = distance / level
        finding = _explained(motion, score) if score >= self._explain_from else Finding(score)
        return finding, MustLesson(features, distance, motion.elapsed_seconds, motion.settled)

    def _lasting(self, distance: float, growth: float) -> float:
        """The harmonic mean with the last tick's, since a dropped frame doubles every speed for one tick."""
        last, self._last_distance = self._last_distance, distance
        if self._card.preset != DEFAULT.name or distance == 0:
            return distance
        last = min(growth * last, max(last, distance))
        return 2 * last * distance / (last + distance)

    def learn(self, lesson: MustLesson | None) -> None:
        if lesson is None:
            return
        normal = self._normal
        if lesson.settled and self._first_mean is None and normal.fitted:
            self._first_mean = normal.fitted.mean
            normal.calibration.settle()
        if lesson.distance is not None:
            normal.calibration.add(lesson.distance, lesson.seconds)
        if self._ordinary(lesson):
            normal.sample.add(lesson.features[None])
        normal.advance(lesson.seconds)

    def _ordinary(self, lesson: MustLesson) -> bool:
        """An incident in the sample would become support vectors, and hide later ones."""
        level = self._normal.calibration.alarm_level
        if self._first_mean is None:
            return (lesson.distance or 0) < level
        return bool(np.linalg.norm(lesson.features - self._first_mean) < MAX_DRIFT_OF_LEVEL * level)

    def snapshot(self) -> Arrays:
        first = {} if self._first_mean is None else {"first_mean": self._first_mean.copy()}
        return {**first, **self._normal.snapshot()}

    def restore(self, arrays: Arrays) -> None:
        self._first_mean = arrays.get("first_mean")
        self._normal.restore(arrays)


def _explained(motion: Motion, score: float) -> Finding:
    """The features are averages over the picture and cannot say where, so the regions are the fastest movers."""
    particles = motion.particles
    speed = particles.speed / motion.usual_speed
    regions = regions_around(particles.grid_shape, particles.rows, particles.cols, speed, score)
    pace = speed.dot(motion.people) / motion.people.sum()
    reason = f"the crowd is moving unlike anything seen here, at {pace:.1f}x its usual speed"
    return Finding(score, KIND_SURGE, reason, regions)
