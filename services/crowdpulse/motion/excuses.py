"""Motion that an operator has marked as normal, such as the rush from a train. Each mark can be taken back."""

import cv2
import numpy as np

from crowdpulse.motion.records import DIRECTIONS, PLACES, Particles, place_bins
from crowdpulse.stage.interface import Arrays, Floats

MAX_LESSONS = 500
MIN_PARTICLES = 4  # in one place, direction and tick: fewer may be stray vectors


class Excuses:
    """A lesson excuses its own speeds, in its own places and directions, and nothing else."""

    def __init__(self) -> None:
        self._lessons: dict[str, Floats] = {}
        """By id: (*PLACES, 8), the highest speed seen, in cells per second."""
        self._speed: Floats | None = None

    def speed(self, particles: Particles) -> Floats | None:
        """(n,), the speed that is excused at each particle, or 0; None if nothing is excused anywhere."""
        return None if self._speed is None else self._speed[place_bins(particles)]

    def teach(self, lesson_id: str, particles: Particles) -> None:
        lesson = self._lessons.setdefault(lesson_id, np.zeros((*PLACES, DIRECTIONS), np.float32))
        bins = np.ravel_multi_index(place_bins(particles), lesson.shape)
        count, total = (np.bincount(bins, weights, lesson.size) for weights in (None, particles.speed))
        np.maximum(lesson, (total / np.maximum(count, MIN_PARTICLES)).reshape(lesson.shape), out=lesson)
        self._lessons = dict(list(self._lessons.items())[-MAX_LESSONS:])
        self._refit()

    def forget(self, lesson_ids: tuple[str, ...]) -> None:
        self._lessons = {name: lesson for name, lesson in self._lessons.items() if name not in lesson_ids}
        self._refit()

    def _refit(self) -> None:
        """The next rush will not tread exactly the same ground, so each lesson spreads a little."""
        self._speed = None
        if self._lessons:
            seen = np.maximum.reduce(list(self._lessons.values()))
            seen = np.maximum.reduce([np.roll(seen, turn, axis=2) for turn in (-1, 0, 1)])
            self._speed = np.asarray(cv2.dilate(seen, np.ones((3, 3), np.uint8)), np.float32)

    def snapshot(self) -> Arrays:
        return {f"{age:03}/{name}": lesson.copy() for age, (name, lesson) in enumerate(self._lessons.items())}

    def restore(self, arrays: Arrays) -> None:
        self._lessons = {key.partition("/")[2]: arrays[key].copy() for key in sorted(arrays)}
        self._refit()
