"""The scene map: the size of people and their usual speed at each place. It holds no picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.motion.body_size import HEIGHTS, ROW_BANDS, height_by_row
from crowdpulse.motion.records import PERSON_AREA_SQUARE_HEIGHTS, Motion, Particles
from crowdpulse.motion.scenery import Scenery
from crowdpulse.motion.walking import Walking, anybody_walks
from crowdpulse.stage.interface import Arrays, Floats, Mask, nest, unnest

WALKING_PACE = 0.65
"""Body heights per second: the map starts here."""
BRISK_PACE = 1.15
"""What is allowed until somebody has been seen to walk, so that people who stood or shuffled may walk off."""
FORESHORTENING = 0.75
"""Walking up or down the picture looks this much slower, until the camera shows otherwise."""

# Evidence is counted in body heights walked, summed over people.
PACE_PRIOR_WALKED = 1.0
PLACE_PRIOR_WALKED = 6.0

MIN_TRAVEL_HEIGHTS = 0.25  # swaying sets no pace
MAX_TAUGHT_OVER_USUAL = 2.0  # so that a short incident in the learning footage teaches little
PLACE_RADIUS_HEIGHTS = (1.0, 0.4)  # across and down: perspective changes speed from row to row
TRODDEN_WALKED = 3.0
TRODDEN_SHARE = 0.08  # of all that was walked, while that is little
UNTRODDEN_SHARE = 0.3  # of the picture's height: this far from any evidence, the whole margin applies
UNTRODDEN_MARGIN = 0.35
STEEPNESS_RANGE = (0.7, 1.5)
MAX_DRIFT = 1.25  # of the whole map, from the first profile: a pace that creeps up is not learned for ever
SCENERY_TRUST = 0.001  # a flag moves fifty times as much as a thin crowd
FRINGE = np.ones((3, 3), np.uint8)  # its tip reaches further now and then, and fast
REFIT_GROWTH = 1.15
MAX_REFIT_SECONDS = 20.0
MIN_REFIT_SECONDS = 0.5
SCALED_AFTER_SECONDS = 1.5  # until then the map changes too fast for anything to be learned against it


@dataclass(frozen=True, slots=True)
class SceneLesson:
    motion: Motion
    changed: Mask
    blobs: Floats | None
    later: bool
    """Whether first learning is over."""


class SceneMap:
    def __init__(self, grid_shape: tuple[int, int]) -> None:
        self._blobs = np.zeros((ROW_BANDS, len(HEIGHTS)), np.float32)
        # Both are (rows, cols, 2): for motion that is mostly across the picture, and mostly up or down it.
        self._seconds = np.zeros((*grid_shape, 2))
        self._distance_cells = np.zeros((*grid_shape, 2))
        self._walking = Walking(grid_shape[0])
        self._moving_seconds = 0.0
        self._scenery = Scenery(grid_shape)
        self.paced = False
        """Whether the usual speed is that of people seen to walk here, and no longer a guess."""
        self._first_velocity = np.zeros((*grid_shape, 2), np.float32)
        self._refit()

    def usual_speed(self, particles: Particles) -> Floats:
        """(n,), in cells per second, for each particle's place and direction: the radius of an ellipse."""
        scaled = particles.velocity / self._usual_velocity[particles.rows, particles.cols]
        return np.asarray(particles.speed / np.hypot(scaled[:, 0], scaled[:, 1]), np.float32)

    def learn(self, lesson: SceneLesson) -> None:
        motion = lesson.motion
        self._scenery.learn(lesson.changed, motion.particles, motion.span_seconds)
        if not motion.moving:
            return
        if motion.settled and not self._first_velocity.any():
            self._first_velocity = self._usual_velocity
        if lesson.blobs is not None:
            self._blobs += lesson.blobs
        if not lesson.later:
            self._walking.learn(motion)
            self._learn_pace(motion)
        elif anybody_walks(motion):  # or hours of shuffling would make walkers look fast
            self._walking.learn_later(motion.span_seconds)
            self._learn_pace(motion)
        self._moving_seconds += motion.span_seconds
        if self._moving_seconds >= self._refit_at_seconds:
            self._refit()

    def _learn_pace(self, motion: Motion) -> None:
        walking = motion.travel >= MIN_TRAVEL_HEIGHTS
        walkers = motion.particles.select(walking)
        at = walkers.rows, walkers.cols, np.abs(walkers.velocity).argmax(axis=1)
        speed = np.minimum(walkers.speed, MAX_TAUGHT_OVER_USUAL * motion.usual_speed[walking])
        self._seconds[at] += motion.span_seconds
        self._distance_cells[at] += motion.span_seconds * speed

    def _refit(self) -> None:
        self.body_height = height_by_row(self._blobs, len(self._seconds))
        self.scenery, scenery_speed = self._scenery.fit()
        trust = (1 - cv2.dilate(self.scenery, FRINGE)[..., None]) ** 3 + np.float32(SCENERY_TRUST)
        seconds, distance = (
            trust * sums.astype(np.float32) for sums in (self._seconds, self._distance_cells)
        )
        seen_walking = self._walking.seen(self.body_height, trust[..., 0])
        learned = usual_velocity(seconds, distance, self.body_height)
        brisk = BRISK_PACE * self.body_height[:, None, None] * np.array([1, FORESHORTENING], np.float32)
        self._usual_velocity = learned + (1 - seen_walking) * np.maximum(brisk - learned, 0)
        if self._first_velocity.any():
            drift = np.average(self._usual_velocity / self._first_velocity, weights=seconds + 1e-6)
            self._usual_velocity /= max(float(drift) / MAX_DRIFT, 1)
        self._usual_velocity = np.maximum(self._usual_velocity, scenery_speed[..., None])
        self.paced = seen_walking == 1 or bool(self._first_velocity.any())
        self.scaled = self._moving_seconds >= SCALED_AFTER_SECONDS
        wait = min(max(self._moving_seconds * (REFIT_GROWTH - 1), MIN_REFIT_SECONDS), MAX_REFIT_SECONDS)
        self._refit_at_seconds = self._moving_seconds + wait

    def snapshot(self) -> Arrays:
        return {
            "blobs": self._blobs.copy(),
            "seconds": self._seconds.copy(),
            "distance_cells": self._distance_cells.copy(),
            **nest("walking", self._walking.snapshot()),
            "first_velocity": self._first_velocity.copy(),
            **nest("scenery", self._scenery.snapshot()),
            "moving_seconds": np.array([self._moving_seconds]),
        }

    def restore(self, arrays: Arrays) -> None:
        self._blobs = arrays["blobs"].copy()
        self._seconds = arrays["seconds"].copy()
        self._distance_cells = arrays["distance_cells"].copy()
        self._walking.restore(unnest("walking", arrays))
        self._first_velocity = arrays["first_velocity"].copy()
        self._scenery.restore(unnest("scenery", arrays))
        self._moving_seconds = arrays["moving_seconds"].item()
        self._refit()


def usual_velocity(particle_seconds: Floats, distance_cells: Floats, body_height: Floats) -> Floats:
    """(rows, cols, 2), across and down, in cells per second.

    Each place's mean pace, drawn towards the whole camera's where the place has little history.
    """
    height = body_height[:, None, None]
    people = 1 / (PERSON_AREA_SQUARE_HEIGHTS * height**2)
    seconds = particle_seconds * people
    typical_height = np.average(body_height, weights=seconds.sum(axis=(1, 2)) + 1e-6)
    # Nearer ground is seen from more nearly above, so walking up or down the picture is less foreshortened there.
    steepness = np.clip(height / typical_height, *STEEPNESS_RANGE)
    stride = (height * np.dstack([np.ones_like(height), steepness])).astype(np.float32)
    walked = distance_cells * people / stride
    total_seconds, total_walked = seconds.sum(axis=(0, 1)), walked.sum(axis=(0, 1))
    down_alone = _shrunk_pace(total_seconds[1], total_walked[1], WALKING_PACE, PACE_PRIOR_WALKED)
    across = _shrunk_pace(
        total_seconds[0], total_walked[0], np.maximum(down_alone, WALKING_PACE), PACE_PRIOR_WALKED
    )
    down = _shrunk_pace(total_seconds[1], total_walked[1], FORESHORTENING * across, PACE_PRIOR_WALKED)

    radius_x, radius_y = (float(radius * typical_height) for radius in PLACE_RADIUS_HEIGHTS)
    nearby = cv2.GaussianBlur(np.dstack([seconds, walked]), (0, 0), radius_x, sigmaY=radius_y)
    nearby = np.asarray(nearby * (2 * np.pi * radius_x * radius_y), np.float32)
    margin = 1 + UNTRODDEN_MARGIN * _untrodden(walked.sum(axis=(1, 2)))
    return (
        margin[:, None, None]
        * stride
        * _shrunk_pace(nearby[..., :2], nearby[..., 2:], np.stack([across, down]), PLACE_PRIOR_WALKED)
    )


def _untrodden(walked_by_row: Floats) -> Floats:
    """(rows,), from 0 to 1: how far each row lies nearer the camera, or further, than anyone has walked.

    People's size there is extrapolated, and a low guess would make them look fast.
    """
    little = min(TRODDEN_WALKED, TRODDEN_SHARE * walked_by_row.sum())
    nearer = np.cumsum(np.cumsum(walked_by_row[::-1])[::-1] < little)
    further = np.cumsum((np.cumsum(walked_by_row) < little)[::-1])[::-1]
    return np.asarray(np.minimum((nearer + further) / (UNTRODDEN_SHARE * len(nearer)), 1), np.float32)


def _shrunk_pace(seconds: Floats, walked: Floats, prior_pace: Floats | float, prior_walked: float) -> Floats:
    pace = walked / np.maximum(seconds, 1e-9)
    return np.asarray((walked * pace + prior_walked * prior_pace) / (walked + prior_walked), np.float32)
