"""The HOSF scorer."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.features.hosf import DESCRIPTOR_LENGTH, HOSF_VERSION, SETTINGS, Descriptors
from crowdpulse.motion.records import Observation
from crowdpulse.scoring.calibration import Limits
from crowdpulse.scoring.hosf.codebook import Codebook
from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.normal import Normal, Regimen
from crowdpulse.scoring.regions import EXPLAIN_FROM, regions_around
from crowdpulse.scoring.smoothing import Majority
from crowdpulse.stage.interface import Arrays, Floats, StageSettings
from crowdpulse.v1.decision_pb2 import KIND_SURGE

MIN_PARTICLES = 3
NOISY_Z = 1.3
"""The paper's threshold, from which a particle's z gives way to the median of its neighbourhood."""
NEIGHBOURS = np.indices((3, 3)).reshape(2, -1)

MEAN_Z_LIMITS = Limits(young_floor=1.35, mature_floor=1.3, peak_over_bulk=1.1)
REGIMEN = Regimen(sample_rows=1600, min_rows=MIN_PARTICLES, refit_growth=1.4, limits=MEAN_Z_LIMITS)
CALIBRATE_AFTER_SECONDS = 3.5  # the very first codebook finds everything strange


@dataclass(frozen=True, slots=True)
class HosfLesson:
    descriptors: Floats
    mean_z: float | None
    """By the codebook of the time, which had not seen this tick."""
    seconds: float


def suppress_noise(z: Floats, descriptors: Descriptors, stride: int) -> Floats:
    """The paper's equation 5: a high z gives way to the median over itself and its 8 active neighbours."""
    high = np.flatnonzero(z >= NOISY_Z)
    if len(high) == 0:
        return z
    rows, cols = descriptors.rows // stride, descriptors.cols // stride
    padded = np.full((rows.max() + 3, cols.max() + 3), np.inf, np.float32)
    padded[rows + 1, cols + 1] = z
    around = np.sort(padded[rows[high, None] + NEIGHBOURS[0], cols[high, None] + NEIGHBOURS[1]], axis=1)
    active, each = np.isfinite(around).sum(axis=1), np.arange(len(high))
    suppressed = z.copy()
    suppressed[high] = (around[each, (active - 1) // 2] + around[each, active // 2]) / 2
    return suppressed


class HosfScorer:
    version = str(HOSF_VERSION)

    def __init__(self, settings: StageSettings) -> None:
        self._settings = SETTINGS[settings.preset]
        self._explain_from = EXPLAIN_FROM * settings.alarm_level
        self._normal = Normal(REGIMEN, DESCRIPTOR_LENGTH, Codebook, Codebook.fit)
        self._majority = Majority(self._settings.majority_ticks)

    @property
    def ready(self) -> bool:
        return self._normal.fitted is not None

    def score(self, observation: Observation) -> tuple[Finding, HosfLesson]:
        descriptors, motion = Descriptors(**observation.arrays), observation.motion
        codebook = self._normal.fitted
        if codebook is None or len(descriptors.values) < MIN_PARTICLES:
            self._majority.update(0.0)
            return Finding(), HosfLesson(descriptors.values, None, motion.elapsed_seconds)
        z = suppress_noise(codebook.z_scores(descriptors.values), descriptors, self._settings.stride)
        bounded_sum = float(np.minimum(z, self._settings.max_z).sum())
        mean_z = self._majority.update(bounded_sum / (len(z) + self._settings.calm_particles))
        lesson = HosfLesson(descriptors.values, mean_z, motion.elapsed_seconds)
        level = self._settings.fixed_threshold or self._normal.calibration.alarm_level
        score = mean_z / level
        if score < self._explain_from:
            return Finding(score), lesson
        regions = regions_around(motion.particles.grid_shape, descriptors.rows, descriptors.cols, z, score)
        reason = f"{np.mean(z >= level):.0%} of the crowd is pushing and swerving unlike anything seen here"
        return Finding(score, KIND_SURGE, reason, regions), lesson

    def learn(self, lesson: HosfLesson) -> None:
        normal = self._normal
        if lesson.mean_z is not None and normal.learned_seconds > CALIBRATE_AFTER_SECONDS:
            normal.calibration.add(lesson.mean_z, lesson.seconds)
        normal.sample.add(lesson.descriptors)
        normal.advance(lesson.seconds)

    def snapshot(self) -> Arrays:
        return self._normal.snapshot()

    def restore(self, arrays: Arrays) -> None:
        self._normal.restore(arrays)
