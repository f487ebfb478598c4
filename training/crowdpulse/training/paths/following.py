"""Runs any number of trackers over one camera's pictures, on one pass of the motion stage."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from crowdpulse.features import paths
from crowdpulse.motion.records import View
from crowdpulse.motion.stage import MotionStage
from crowdpulse.motion.tracking import tracker
from crowdpulse.motion.tracking.probe import TrackProbe
from crowdpulse.motion.tracking.records import Tracks
from crowdpulse.scoring.paths.pace import Pace
from crowdpulse.stage.interface import StageSettings, Tick
from crowdpulse.stage.presets import DEFAULT
from crowdpulse.training.paths.sightings import Sightings, Tally
from crowdpulse.training.paths.truth import Truth
from crowdpulse.video.sampling import Picture, shrink


@dataclass(frozen=True)
class Variant:
    tracking: tracker.TrackerSettings
    features: paths.PathSettings
    kind: type[tracker.HybridTracker] = tracker.HybridTracker

    @staticmethod
    def of(preset: str) -> "Variant":
        return Variant(tracker.SETTINGS[preset], paths.SETTINGS[preset])


@dataclass(frozen=True)
class Shot:
    time_seconds: float
    picture: Picture
    learning: bool
    truth: Truth | None
    """None for a shot that is not measured."""


def follow(
    shots: Iterable[Shot], learn_seconds: float, variants: Mapping[str, Variant]
) -> dict[str, Sightings]:
    """The features of each variant's paths, as the network gets them. Every shot is a tick.

    Particles are the default preset's for all: the paper's tracker uses them only to begin and end tracks and for
    the usual speed, and the paper preset's flow is far slower.
    """
    settings = StageSettings(DEFAULT.name, (), learn_seconds)
    probes = {name: TrackProbe(settings, v.kind(v.tracking)) for name, v in variants.items()}
    stage = MotionStage(settings, probes)
    parts = {name: (paths.Paths(variant.features), Pace(), Tally()) for name, variant in variants.items()}
    for index, shot in enumerate(shots):
        view = View(shrink(shot.picture, DEFAULT.long_side_pixels, colour=False))
        observation = stage.step(Tick(index, shot.time_seconds, lagged_normal=True), view)
        for name, (history, pace, tally) in parts.items():
            seen = history.describe(Tracks.from_arrays(observation.of(name).arrays))
            if shot.truth is not None:
                tally.add(seen["ids"], seen["heads"], seen["features"], shot.truth)
            if shot.learning and observation.motion.scaled:
                pace.add(paths.path_speed(seen["features"]), observation.motion.elapsed_seconds)
    return {name: _rescaled(tally.sightings(), pace) for name, (_, pace, tally) in parts.items()}


def _rescaled(sightings: Sightings, pace: Pace) -> Sightings:
    return replace(sightings, values=pace.rescale(sightings.values))
