"""The usual directions of travel at each place, and who goes against them."""

import cv2
import numpy as np

from crowdpulse.motion.records import DIRECTIONS, PLACES, Motion, place_bins
from crowdpulse.stage.interface import Arrays, Floats

PLACE_RADIUS = 1.0
MIN_TRAVEL_HEIGHTS = 0.7  # a step back or aside is not a direction of travel
REFIT_SECONDS = 1.0

SURE_WALKED = (40.0, 80.0)
"""Body heights walked, summed over people, between which a one-way flow goes from a guess to a fact."""
RARE_SHARE = (0.02, 0.08)
"""The share of the traffic between which a direction goes from unheard of to ordinary."""
ONE_WAY_SHARE = (0.6, 0.8)


def against_the_flow(walked: Floats) -> Floats:
    """(..., 8) from 0 to 1: how surely each direction opposes a one-way flow, given the distance walked in each."""
    total = walked.sum(axis=-1, keepdims=True)
    share = (walked + np.roll(walked, 1, axis=-1) + np.roll(walked, -1, axis=-1)) / np.maximum(total, 1e-9)
    opposite = np.roll(share, DIRECTIONS // 2, axis=-1)
    sure = np.interp(total, SURE_WALKED, (0, 1)) * np.interp(opposite, ONE_WAY_SHARE, (0, 1))
    return np.asarray(sure * np.interp(share, RARE_SHARE, (1, 0)), np.float32)


class DirectionMap:
    def __init__(self) -> None:
        self._walked = np.zeros((*PLACES, DIRECTIONS))
        self._against = np.zeros(self._walked.shape, np.float32)
        self._unfitted_seconds = 0.0

    def against(self, motion: Motion) -> Floats:
        """(n,) from 0 to 1: how surely each particle goes against the flow."""
        if not self._against.any():
            return np.zeros(len(motion.particles), np.float32)
        return self._against[place_bins(motion.particles)] * (
            (motion.travel >= MIN_TRAVEL_HEIGHTS) & ~motion.excused
        )

    def learn(self, motion: Motion) -> None:
        walked = motion.people * motion.particles.speed / motion.body_height * motion.elapsed_seconds
        np.add.at(self._walked, place_bins(motion.particles), walked * (motion.travel >= MIN_TRAVEL_HEIGHTS))
        self._unfitted_seconds += motion.elapsed_seconds
        if self._unfitted_seconds >= REFIT_SECONDS:
            self._refit()

    def _refit(self) -> None:
        """A place is one-way by its own history, or because the whole picture is."""
        walked = self._walked.astype(np.float32)
        nearby = np.asarray(
            cv2.GaussianBlur(walked, (0, 0), PLACE_RADIUS) * (2 * np.pi * PLACE_RADIUS**2), np.float32
        )
        overall = against_the_flow(walked.sum(axis=(0, 1)))
        unseen_here = walked + np.roll(walked, 1, axis=-1) + np.roll(walked, -1, axis=-1) < 1
        self._against = np.maximum(against_the_flow(nearby), overall * unseen_here)
        self._unfitted_seconds = 0.0

    def snapshot(self) -> Arrays:
        return {"walked": self._walked.copy()}

    def restore(self, arrays: Arrays) -> None:
        self._walked = arrays["walked"].copy()
        self._refit()
