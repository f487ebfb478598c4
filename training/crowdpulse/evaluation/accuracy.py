"""Watches labelled footage as a user would, and measures the result."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from crowdpulse.evaluation.boxes import hits, read_boxes
from crowdpulse.evaluation.footage import Footage, watch
from crowdpulse.evaluation.labels import Clip, Label
from crowdpulse.evaluation.metrics import Figures, measure, share
from crowdpulse.evaluation.progress import Progress, silent
from crowdpulse.evaluation.traces import fused_trace, method_trace
from crowdpulse.gateway.links import Connect
from crowdpulse.gateway.settings import stage_settings
from crowdpulse.v1.decision_pb2 import Decision
from crowdpulse.v1.gateway_pb2 import StreamSettings


@dataclass(frozen=True)
class Run:
    """A decision for each frame of a video, from its start to the end of its last scored span."""

    clip: Clip
    decisions: list[Decision]


@dataclass(frozen=True)
class Evaluation:
    fused: Figures
    methods: dict[str, Figures]
    region_hit_share: float | None
    """Of the abnormal frames in alarm, those whose top region touches a true box."""
    runs: list[Run]
    warnings: list[str]

    @property
    def detectors(self) -> dict[str, Figures]:
        return {"fused": self.fused, **self.methods}

    def to_json(self) -> dict[str, Any]:
        return {
            "fused": _plain(self.fused) | {"region_hit_share": self.region_hit_share},
            "methods": {name: _plain(figures) for name, figures in self.methods.items()},
            "warnings": self.warnings,
        }


def evaluate(
    labels_path: Path | str,
    settings: StreamSettings,
    connect: Connect,
    fps: float | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Nothing is stored. The labels, not the settings, say how long each camera learns."""
    staged = stage_settings(settings)
    footage = Footage(Path(labels_path), fps)
    boxes, level = read_boxes(footage), staged.alarm_level
    runs: list[Run] = []
    videos = sum(bool(clip.scored) for clip in footage.clips)
    progress("Evaluating", 0)
    for clips in footage.cameras.values():
        for run in _watch_camera(footage, clips, settings, connect):
            runs.append(run)
            progress("Evaluating", len(runs) / videos)
    touched = [hit for run in runs for hit in hits(run.clip, run.decisions, boxes)]
    return Evaluation(
        fused=measure([(run.clip, fused_trace(run.decisions)) for run in runs], level),
        methods={
            name: measure([(run.clip, method_trace(run.decisions, name, level)) for run in runs], level)
            for name in staged.methods
        },
        region_hit_share=share(sum(touched), len(touched)),
        runs=runs,
        warnings=list(footage.warnings.values()),
    )


def _watch_camera(
    footage: Footage, clips: list[Clip], settings: StreamSettings, connect: Connect
) -> Iterator[Run]:
    lessons = clips[0].labelled(Label.LEARN)
    if len(clips) == len(lessons) == 1 and lessons[0].start_seconds == 0:
        settings, profile = StreamSettings.FromString(settings.SerializeToString()), None
        settings.learn_seconds = lessons[0].end_seconds
    else:
        profile = footage.learn(clips, settings, connect)
    for clip in clips:
        if clip.scored:
            frames = footage.frames(clip, clip.scored[-1].end_seconds)
            yield Run(clip, list(watch(frames, settings, connect, profile)))


def _plain(figures: Figures) -> dict[str, Any]:
    return {name: value for name, value in asdict(figures).items() if name != "roc"}
