"""The HOSF scorer."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.features.hosf import DESCRIPTOR_LENGTH, HOSF_VERSION, NO_DESCRIPTORS, SETTINGS, Descriptors
from crowdpulse.motion.records import Observation
from crowdpulse.scoring.calibration import Limits
from crowdpulse.scoring.hosf.codebook import Codebook
from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.normal import Normal, Regimen
from crowdpulse.scoring.regions import SUPPORT_EXPLAIN_FROM, regions_around
from crowdpulse.scoring.smoothing import Majority
from crowdpulse.stage.interface import Arrays, Floats, StageSettings
from crowdpulse.v1.decision_pb2 import KIND_SURGE

MIN_PARTICLES = 3
NOISY_Z = 1.3
"""The paper's threshold, from which a particle's z gives way to the median of its neighbourhood."""

MEAN_Z_LIMITS = Limits(young_floor=1.35, mature_floor=1.3, peak_over_bulk=1.1)
REGIMEN = Regimen(sample_rows=1600, min_rows=MIN_PARTICLES, refit_growth=1.4, limits=MEAN_Z_LIMITS)
CALIBRATE_AFTER_SECONDS = 3.5  # the very first codebook finds everything strange


@dataclass(frozen=True, slots=True)
class HosfLesson:
    descriptors: Floats
    mean_z: float | None
    """By the codebook of the time, which had not seen this tick."""
    seconds: float
    settled: bool


def suppress_noise(z: Floats, descriptors: Descriptors, grid_cols: int, stride: int) -> Floats:
    """The paper's equation 5: a high z gives way to the median over itself and its 8 active neighbours."""
    (high,) = (z >= NOISY_Z).nonzero()
    if len(high) == 0:
        return z
    width = grid_cols // stride + 3  # of the grid of descriptors, flattened, with a margin all round
    cells = (descriptors.rows * width + descriptors.cols) // stride
    padded = np.full(int(cells[-1]) + 2 * width + 3, np.inf, np.float32)
    padded[width + 1 :][cells] = z
    around = padded.take(cells[high, None] + [row + col for row in (0, width, 2 * width) for col in range(3)])
    around.sort()
    starts = np.arange(0, around.size, around.shape[1])
    twice_middle = 2 * starts + (around < np.inf).sum(axis=1) - 1
    suppressed = z.copy()
    suppressed[high] = (around.take(twice_middle // 2) + around.take((twice_middle + 1) // 2)) / 2
    return suppressed


class HosfScorer:
    version = str(HOSF_VERSION)

    def __init__(self, settings: StageSettings) -> None:
        self._settings = SETTINGS[settings.preset]
        self._explain_from = SUPPORT_EXPLAIN_FROM * settings.alarm_level
        self._normal = Normal(REGIMEN, DESCRIPTOR_LENGTH, Codebook, Codebook.fit)
        self._majority = Majority(self._settings.majority_ticks)

    @property
    def ready(self) -> bool:
        return self._normal.fitted is not None

    def score(self, observation: Observation) -> tuple[Finding, HosfLesson]:
        descriptors = Descriptors(**observation.arrays) if observation.arrays else NO_DESCRIPTORS
        motion, codebook = observation.motion, self._normal.fitted
        if codebook is None or len(descriptors.values) < MIN_PARTICLES:
            self._majority.update(0.0)
            return Finding(), HosfLesson(descriptors.values, None, motion.elapsed_seconds, motion.settled)
        z = codebook.z_scores(descriptors.values)
        z = suppress_noise(z, descriptors, motion.particles.grid_cols, self._settings.stride)
        bounded_sum = float(np.minimum(z, self._settings.max_z).sum())
        mean_z = self._majority.update(bounded_sum / (len(z) + self._settings.calm_particles))
        lesson = HosfLesson(descriptors.values, mean_z, motion.elapsed_seconds, motion.settled)
        level = self._settings.fixed_threshold or self._normal.calibration.alarm_level
        score = mean_z / level
        if score < self._explain_from:
            return Finding(score), lesson
        regions = regions_around(motion.particles.grid_shape, descriptors.rows, descriptors.cols, z, score)
        share = np.count_nonzero(z >= level) / len(z)
        reason = f"{share:.0%} of the crowd is pushing and swerving unlike anything seen here"
        return Finding(score, KIND_SURGE, reason, regions), lesson

    def learn(self, lesson: HosfLesson) -> None:
        normal = self._normal
        if lesson.settled:
            normal.calibration.settle()
        if lesson.mean_z is not None and normal.learned_seconds > CALIBRATE_AFTER_SECONDS:
            normal.calibration.add(lesson.mean_z, lesson.seconds)
        normal.sample.add(lesson.descriptors)
        normal.advance(lesson.seconds)

    def snapshot(self) -> Arrays:
        return self._normal.snapshot()

    def restore(self, arrays: Arrays) -> None:
        self._normal.restore(arrays)
