"""Where `watch` writes its results."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from crowdpulse.errors import InputError
from crowdpulse.report.output import Output
from crowdpulse.video.sources import Source

STANDARD_OUTPUT = Path("-")


@dataclass(frozen=True)
class Destinations:
    decisions: Path | None = None
    report: Path | None = None
    video: Path | None = None

    @property
    def summary(self) -> TextIO:
        """Where events are listed."""
        return sys.stderr if self.decisions == STANDARD_OUTPUT else sys.stdout

    def check(self, source: Path) -> None:
        """Opening an output empties it, so none may be the source, or another output."""
        taken = [source]
        for path in filter(None, (self.decisions, self.report, self.video)):
            for other in taken:
                if path.resolve() == other.resolve() or (
                    path.is_file() and other.exists() and path.samefile(other)
                ):
                    what = "the source" if other is source else "another output"
                    raise InputError(f"{path} is also {what}, and would be overwritten. Choose another path.")
            taken.append(path)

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
