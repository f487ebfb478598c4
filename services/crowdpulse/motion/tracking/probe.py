"""Runs the tracker in the motion stage."""

import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.motion.records import Motion, View
from crowdpulse.motion.tracking.blocks import Points
from crowdpulse.motion.tracking.records import Tracks
from crowdpulse.motion.tracking.support import Field
from crowdpulse.motion.tracking.tracker import SETTINGS, HybridTracker
from crowdpulse.stage.interface import Arrays, Floats, StageSettings

SHOWN_UNSEEN_SECONDS = 0.35
"""A track with nothing moving under it for longer than this is kept, but neither shown nor judged."""


class TrackProbe:
    """Gives the fields of Tracks, or nothing while there is nobody to follow."""

    def __init__(self, settings: StageSettings, tracker: HybridTracker | None = None) -> None:
        self._tracker = tracker or HybridTracker(SETTINGS[settings.preset])
        self._size = np.ones(2, np.float32)

    def take(self, view: View, pair: Pair | None, motion: Motion) -> Arrays:
        if not len(motion.particles) and (pair is None or not len(self._tracker.tracks)):
            self._tracker.clear()
            return {}
        if pair is not None:
            self._size = np.array(pair.now.shape[::-1], np.float32)
            self._tracker.update(pair, Field(motion, pair.now.shape[1] // motion.particles.grid_cols))
        tracks = self._tracker.tracks
        return Tracks(
            track_ids=tracks["id"].copy(),
            track_heads=_pairs(tracks["head"]) / self._size,
            step_pixels=_pairs(tracks["step"]),
            usual_pixels_per_second=tracks["usual_speed"].copy(),
            in_sight=tracks["unseen_seconds"] <= SHOWN_UNSEEN_SECONDS,
            span_seconds=pair.span_seconds if pair else 0.0,
        ).to_arrays()


def _pairs(points: Points) -> Floats:
    return points.copy().view(np.float32).reshape(-1, 2)
