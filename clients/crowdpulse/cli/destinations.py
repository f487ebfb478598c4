"""Where `watch` writes its results."""

import os
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from crowdpulse.errors import InputError
from crowdpulse.report.output import Output
from crowdpulse.video.folders import IMAGE_SUFFIXES
from crowdpulse.video.sources import Source
from crowdpulse.video.writer import writing_to

STANDARD_OUTPUT = Path("-")
VIDEO_SUFFIXES = (
    ".mp4",
    ".m4v",
    ".mov",
    ".mkv",
    ".webm",
    ".avi",
    ".ts",
    ".mts",
    ".mpg",
    ".flv",
    ".wmv",
    ".dav",
    ".h264",
    ".h265",
)


@dataclass(frozen=True)
class Destinations:
    decisions: Path | None = None
    report: Path | None = None
    video: Path | None = None
    zones: Path | None = None
    """An input, which no output may replace."""

    @property
    def summary(self) -> TextIO:
        """Where events are listed."""
        return sys.stderr if self.decisions == STANDARD_OUTPUT else sys.stdout

    def check(self, source: Path) -> None:
        """Opening an output empties it, so all that could go wrong with any is found first."""
        self._check_kinds()
        taken = {source: "the source"} | ({self.zones: "the zones file"} if self.zones else {})
        for path in filter(None, (self.decisions, self.report, self.video)):
            if path == STANDARD_OUTPUT:
                continue
            check_writable(path)
            if path.suffix.lower() in IMAGE_SUFFIXES and _same(path.parent, source):
                raise InputError(f"{path} would be among the source's frames. Choose another path.")
            for other, what in taken.items():
                if _same(path, other):
                    raise InputError(f"{path} is also {what}, and would be overwritten. Choose another path.")
            taken[path] = "another output"

    def _check_kinds(self) -> None:
        if STANDARD_OUTPUT in (self.report, self.video):
            raise InputError("Only --decisions can go to standard output. Give a file's name in place of -.")
        for name, path in (("decisions", self.decisions), ("report", self.report)):
            if (
                path and path.suffix.lower() in VIDEO_SUFFIXES
            ):  # as when `--report *.mp4` leaves out the report's name
                raise InputError(
                    f"{path} is a video's name, and --{name} writes text. Give it a name of its own."
                )

    def open(self, stack: ExitStack, source: Source, sensitivity: float) -> list[Output]:
        outputs: list[Output] = []
        if self.decisions:
            from crowdpulse.report.decisions import DecisionsWriter

            outputs.append(stack.enter_context(DecisionsWriter(self.decisions)))
        if self.report:
            from crowdpulse.report.html import HtmlReport

            report = stack.enter_context(HtmlReport(self.report, source.name, sensitivity))
            stack.callback(lambda: report.warn(source.warning))
            outputs.append(report)
        if self.video:
            from crowdpulse.report.annotated import AnnotatedVideo

            outputs.append(stack.enter_context(AnnotatedVideo(self.video, source.fps, sensitivity)))
        return outputs


def _same(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)


def check_writable(path: Path) -> None:
    """Leaves no trace. A pipe is not tried, as its reader would take that for the end."""
    with writing_to(path):
        is_new = not path.exists()
        if not path.is_fifo():
            path.open("ab").close()
        if is_new:
            path.resolve().unlink()
