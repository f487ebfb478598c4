"""The motion stage of one camera."""

from collections.abc import Mapping
from functools import partial

import cv2
import numpy as np

from crowdpulse.motion.meter import MAX_GAP_SECONDS, MotionMeter
from crowdpulse.motion.outlook import Outlook
from crowdpulse.motion.probes import Probe, open_probes
from crowdpulse.motion.records import Observation, View
from crowdpulse.motion.viewpoint import ViewWatch
from crowdpulse.stage.interface import Snapshot, StageSettings, Tick, nest_all
from crowdpulse.stage.presets import PRESETS
from crowdpulse.stage.views import Views
from crowdpulse.v1.decision_pb2 import BLIND_CAUSE_VIEW_CHANGED
from crowdpulse.video.sampling import resize

MOTION_VERSION = 3
"""Raise it when particles or the scene map change meaning: every part of every profile is then learned anew."""


def motion_version(preset: str) -> str:
    return f"{preset}.{MOTION_VERSION}"


class MotionStage:
    def __init__(self, settings: StageSettings, probes: Mapping[str, Probe] | None = None) -> None:
        """The probes are those of the settings' methods, unless others are given."""
        self._settings = settings
        self.version = motion_version(settings.preset)
        self._probes = open_probes(settings) if probes is None else probes
        self._size: tuple[int, int] | None = None
        self._last_seconds: float | None = None

    def step(self, tick: Tick, record: View) -> Observation:
        picture = record.picture
        if picture.ndim == 3:
            picture = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
        size = self._size or self._start(picture.shape[1], picture.shape[0])
        since_seconds = 0.0 if self._last_seconds is None else tick.time_seconds - self._last_seconds
        elapsed_seconds = since_seconds if since_seconds <= MAX_GAP_SECONDS else 0.0
        self._last_seconds = tick.time_seconds

        reading = self._meter.read(resize(picture, size), tick, since_seconds)
        was_strange = self._watch.strange
        if not self._watch.known(reading, elapsed_seconds):
            reading = reading.blinded(BLIND_CAUSE_VIEW_CHANGED)
        elif was_strange and not reading.blind_cause:
            reading = self._meter.settle()
        motion = self._views.current.place(reading, elapsed_seconds, self._views.number)
        self._views.current.learn(tick, reading, motion)
        probed = {name: probe.take(record, reading.pair, motion) for name, probe in self._probes.items()}
        return Observation(motion, nest_all(probed))

    def _start(self, width: int, height: int) -> tuple[int, int]:
        """Fixes the size for good: later pictures are fitted to it, so that every place keeps its history."""
        preset = PRESETS[self._settings.preset]
        self._meter = MotionMeter(
            preset, (height, width), tuple(zone for zone in self._settings.zones if zone.ignored)
        )
        self._views = Views(partial(Outlook, self._settings, self._meter.grid_shape))
        self._watch = ViewWatch(self._views)
        self._size = (width, height)
        return self._size

    def snapshot(self) -> Snapshot:
        if self._size is None:
            return Snapshot(self.version, {}, complete=False)
        arrays = {
            "size": np.array(self._size),
            "sharpness": self._meter.lens.usual_sharpness.copy(),
            **self._views.snapshot(),
        }
        return Snapshot(self.version, arrays, self._views.current.lessons.complete)

    def restore(self, snapshot: Snapshot) -> None:
        self._start(*snapshot.arrays["size"].tolist())
        self._meter.lens.usual_sharpness[:] = snapshot.arrays["sharpness"]
        self._views.restore(snapshot.arrays)
