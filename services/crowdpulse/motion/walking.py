"""Whether anybody has been seen to walk. People who only stood or shuffled say nothing of a walker's pace."""

import numpy as np

from crowdpulse.motion.records import MIN_MOVING_PEOPLE, PERSON_AREA_SQUARE_HEIGHTS, Motion
from crowdpulse.stage.interface import Arrays, Floats

TRAVEL_HEIGHTS = 0.5
PACE = 0.45
"""Body heights per second. People shuffle as far, or sway as fast, but seldom both."""
FORESHORTENED_TRAVEL_HEIGHTS = 0.7
FORESHORTENED_PACE = 0.15
"""Up or down the picture: a low camera sees people who walk to it or away from it keep going, but slowly."""
SHUFFLED_SHARE = 0.05  # of all steps: even in a standing crowd, a few pass for a walk
SURE_WALKED = (0.1, 0.45)
"""Body heights, summed over people."""

WALKING_SHARE = 0.1  # of those who move
PROVING_SECONDS = 300.0
"""Of walking, if it first comes after learning. The pace, and each method's normal, must outgrow the shuffling."""

COLUMN_BANDS = 10
HEIGHTS_CELLS = np.geomspace(2, 40, 24)


def tallest_walker(motion: Motion) -> Floats:
    """(n,), in cells: the tallest body for which each particle's motion is a walk."""
    way, speed = motion.travel * motion.body_height, motion.particles.speed
    across, down = np.abs(motion.particles.velocity).T
    foreshortened = np.minimum(way / FORESHORTENED_TRAVEL_HEIGHTS, speed / FORESHORTENED_PACE) * (
        down > across
    )
    return np.asarray(np.maximum(np.minimum(way / TRAVEL_HEIGHTS, speed / PACE), foreshortened), np.float32)


def anybody_walks(motion: Motion) -> bool:
    walks = tallest_walker(motion) >= motion.body_height
    return bool(motion.people @ walks >= max(WALKING_SHARE * motion.people.sum(), MIN_MOVING_PEOPLE))


class Walking:
    """Their height is learned meanwhile, so each step is filed under the tallest body for which it is a walk."""

    def __init__(self, grid_rows: int) -> None:
        self._distance_cells = np.zeros((grid_rows, COLUMN_BANDS, len(HEIGHTS_CELLS)))
        self._later_seconds = 0.0

    def learn_later(self, seconds: float) -> None:
        """Of walking, once first learning is over."""
        self._later_seconds += seconds

    def learn(self, motion: Motion) -> None:
        particles = motion.particles
        at = (
            particles.rows,
            particles.cols * COLUMN_BANDS // particles.grid_cols,
            HEIGHTS_CELLS[1:].searchsorted(tallest_walker(motion)),
        )
        np.add.at(self._distance_cells, at, motion.span_seconds * particles.speed.astype(np.float64))

    def seen(self, body_height: Floats, trust: Floats) -> float:
        """From 0 to 1, given the height of people by row, and how far what moves in each cell is people."""
        bands = np.minimum.reduceat(trust, np.arange(COLUMN_BANDS) * trust.shape[1] // COLUMN_BANDS, axis=1)
        by_row = np.einsum("rch,rc->rh", self._distance_cells, bands)
        bin_ratio = HEIGHTS_CELLS[1] / HEIGHTS_CELLS[0]
        walks = np.clip(1 + np.log(HEIGHTS_CELLS / body_height[:, None]) / np.log(bin_ratio), 0, 1)
        walked = (by_row * (walks - SHUFFLED_SHARE)).sum(axis=1) @ (
            1 / (PERSON_AREA_SQUARE_HEIGHTS * body_height**3)
        )
        return min(float(np.interp(walked, SURE_WALKED, (0, 1))) + self._later_seconds / PROVING_SECONDS, 1)

    def snapshot(self) -> Arrays:
        return {
            "distance_cells": self._distance_cells.copy(),
            "later_seconds": np.array([self._later_seconds]),
        }

    def restore(self, arrays: Arrays) -> None:
        self._distance_cells = arrays["distance_cells"].copy()
        self._later_seconds = arrays["later_seconds"].item()
