"""All that the motion stage knows of one view."""

import numpy as np

from crowdpulse.motion.body_size import blob_counts
from crowdpulse.motion.excuses import Excuses
from crowdpulse.motion.landmarks import Landmarks
from crowdpulse.motion.looming import Looming
from crowdpulse.motion.meter import Reading
from crowdpulse.motion.records import Motion
from crowdpulse.motion.scene import SceneLesson, SceneMap
from crowdpulse.stage.interface import Arrays, StageSettings, Tick
from crowdpulse.stage.learned import Learned, restore_parts, snapshot_parts
from crowdpulse.stage.lessons import Lessons
from crowdpulse.video.sampling import Picture

BLOBS_EVERY_PAIRS = 2
LATER_BLOBS_EVERY_PAIRS = 10
LANDMARKS_EVERY_PAIRS = 10


class Outlook:
    def __init__(self, settings: StageSettings, grid_shape: tuple[int, int]) -> None:
        self.lessons = Lessons[tuple[SceneLesson, Picture | None]](settings)
        self.landmarks = Landmarks()
        self._scene = SceneMap(grid_shape)
        self._excuses = Excuses()
        self._looming = Looming()
        self._pairs = 0
        self._settings = settings
        self._parts: dict[str, Learned] = {
            "scene": self._scene,
            "excuses": self._excuses,
            "landmarks": self.landmarks,
            "lessons": self.lessons,
        }

    @property
    def _settled(self) -> bool:
        return self.lessons.finished and self._scene.paced

    def place(self, reading: Reading, elapsed_seconds: float, view: int) -> Motion:
        """The reading, with what is known of the scene at each particle."""
        scene, particles = self._scene, reading.particles
        self._looming.age(elapsed_seconds)
        if len(particles) == 0:
            return self._nobody(reading, elapsed_seconds, view)
        body_height, usual_speed = scene.body_height[particles.rows], scene.usual_speed(particles)
        if reading.pair:
            self._looming.watch(particles, usual_speed, reading.pair, scene.body_height)
        if (times := self._looming.magnification(particles, scene.body_height)) is not None:
            body_height, usual_speed = body_height * times, usual_speed * times
        excused_speed = self._excuses.speed(particles)
        if excused_speed is not None:
            usual_speed = np.maximum(usual_speed, excused_speed)
        return Motion(
            blind_cause=reading.blind_cause,
            elapsed_seconds=elapsed_seconds,
            particles=particles,
            body_height=body_height,
            usual_speed=usual_speed,
            scaled=scene.scaled,
            body_height_by_row=scene.body_height,
            travel=reading.travel_cells / body_height,
            scenery=scene.scenery[particles.rows, particles.cols],
            excused=np.zeros(1, np.bool_) if excused_speed is None else excused_speed > 0,
            settled=self._settled,
            view=view,
            span_seconds=reading.span_seconds,
        )

    def _nobody(self, reading: Reading, elapsed_seconds: float, view: int) -> Motion:
        none, scene = reading.travel_cells, self._scene
        return Motion(
            reading.blind_cause,
            elapsed_seconds,
            reading.particles,
            body_height=none,
            usual_speed=none,
            scaled=scene.scaled,
            body_height_by_row=scene.body_height,
            travel=none,
            settled=self._settled,
            view=view,
            span_seconds=reading.span_seconds,
        )

    def learn(self, tick: Tick, reading: Reading, motion: Motion) -> None:
        if self._settings.lesson_id:
            self._excuses.teach(self._settings.lesson_id, motion.particles)
        if released := self.lessons.release(tick):
            lesson, cells = released
            self._scene.learn(lesson)
            if cells is not None:
                self.landmarks.learn(cells, lesson.changed)
        if not self.lessons.wanted:
            return
        self.lessons.count(motion.seen_seconds, motion.moving)
        if pair := reading.pair:
            self._pairs += 1  # not ticks, of which every other may be a repeat
            later = self.lessons.finished
            sized = (
                self._pairs % (LATER_BLOBS_EVERY_PAIRS if later else BLOBS_EVERY_PAIRS) == 1 and motion.moving
            )
            blobs = blob_counts(motion.particles.select(motion.scenery < 0.5), pair.change) if sized else None
            cells = pair.cells if self._pairs % LANDMARKS_EVERY_PAIRS == 1 else None
            self.lessons.hold(tick, (SceneLesson(motion, pair.change.cells, blobs, later), cells))

    def snapshot(self) -> Arrays:
        return snapshot_parts(self._parts)

    def restore(self, arrays: Arrays) -> None:
        restore_parts(self._parts, arrays)
        self._excuses.forget(self._settings.forgotten_lessons)
