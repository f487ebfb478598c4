"""The usual directions of travel at each place, and who goes against them."""

import cv2
import numpy as np

from crowdpulse.motion.records import DIRECTIONS, PLACES, Motion, place_bins
from crowdpulse.stage.interface import Arrays, Floats, Mask

PLACE_RADIUS = 1.0
MIN_PACE = 0.5  # of the usual: a flow that halts sways back more slowly
MIN_WALK_SECONDS = 0.35  # at the usual speed, as someone who walks towards a low camera covers little picture
FAR_TRAVEL_HEIGHTS = 0.7  # a step back or aside is shorter
SHORT_WAY_SAY = 0.3  # in what is usual, of those who have not come that far
REFIT_SECONDS = 1.0

SURE_WALKED = (40.0, 80.0)
"""Body heights walked, summed over people, between which a one-way flow goes from a guess to a fact."""
ESTABLISHED_WALKED = (120.0, 360.0)  # people come in waves, so the first dozen prove little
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


def come_far(motion: Motion) -> Mask:
    return motion.travel >= FAR_TRAVEL_HEIGHTS


def under_way(motion: Motion) -> Mask:
    """(n,), whether each particle has been going somewhere, if only for a moment."""
    return come_far(motion) | (motion.travel * motion.body_height >= MIN_WALK_SECONDS * motion.usual_speed)


class DirectionMap:
    def __init__(self) -> None:
        self._walked = np.zeros((*PLACES, DIRECTIONS))
        self._against = np.zeros(self._walked.shape, np.float32)
        self._unfitted_seconds = 0.0
        self.established = 0.0
        """From 0 to 1: whether so many have passed that even faint signs of going against them count."""

    def against(self, motion: Motion) -> Floats:
        """(n,) from 0 to 1: how surely each particle walks against the flow."""
        if not self._against.any():
            return np.zeros(len(motion.particles), np.float32)
        walking = under_way(motion) & (motion.particles.speed >= MIN_PACE * motion.usual_speed)
        return self._against[place_bins(motion.particles)] * (walking & ~motion.excused)

    def learn(self, motion: Motion) -> None:
        walked = motion.people * motion.particles.speed / motion.body_height * motion.elapsed_seconds
        say = np.maximum(come_far(motion), SHORT_WAY_SAY * under_way(motion))
        np.add.at(self._walked, place_bins(motion.particles), walked * say)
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
        self.established = float(np.interp(walked.sum(), ESTABLISHED_WALKED, (0, 1)))
        self._unfitted_seconds = 0.0

    def snapshot(self) -> Arrays:
        return {"walked": self._walked.copy()}

    def restore(self, arrays: Arrays) -> None:
        self._walked = arrays["walked"].copy()
        self._refit()
