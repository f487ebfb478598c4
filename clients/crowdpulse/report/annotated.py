"""The source's video with each decision drawn on it."""

import math
import os

from crowdpulse.report import words
from crowdpulse.report.output import Output
from crowdpulse.report.overlay import Overlay, canvas_from
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.base import SourceFrame
from crowdpulse.video.writer import VideoWriter

MIN_LONG_SIDE_PIXELS = 600  # a smaller picture is enlarged by a whole factor, to make room for text


class AnnotatedVideo(Output):
    def __init__(self, path: str | os.PathLike[str], fps: float, sensitivity: float = 1.0) -> None:
        self._writer = VideoWriter(path, fps, quick=True)
        self._alarm_level = 1 / sensitivity
        self._flow: list[pb.FlowVector] = []

    def add(self, frame: SourceFrame, decision: pb.Decision) -> None:
        if decision.flow or decision.handling == pb.HANDLING_ANALYSED or decision.state == pb.STATE_BLIND:
            self._flow = list(decision.flow)
        picture = frame.rgb()
        canvas = canvas_from(picture, math.ceil(MIN_LONG_SIDE_PIXELS / max(picture.shape[:2])))
        overlay = Overlay(canvas)
        overlay.grid(decision.grid)
        overlay.flow(self._flow)
        overlay.tracks(decision.tracks)
        overlay.regions(decision)
        overlay.header(decision, self._alarm_level)
        overlay.caption(_caption(decision))
        self._writer.write(canvas, decision.time_seconds)

    def close(self) -> None:
        self._writer.close()


def _caption(decision: pb.Decision) -> str:
    if decision.state == pb.STATE_ALARM:
        return f"{words.kind_name(decision.event.kind).capitalize()}: {decision.event.reason}"
    if decision.state == pb.STATE_BLIND:
        return f"Not judged: {decision.detail or words.blind_cause_name(decision.blind_cause)}"
    if decision.state == pb.STATE_LEARNING:
        return f"Not judged: {decision.detail or 'learning what is normal'}"
    return f"Pattern: {words.pattern_name(decision.pattern)}" if decision.pattern else ""
