"""Progress and tables. Progress and notes go to standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

from crowdpulse.report import words
from crowdpulse.report.events import EventLog
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.base import Source, SourceFrame

FRAMES_PER_UPDATE = 10


def plain_console(file: TextIO | None = None) -> Console:
    """One that prints names as they are, brackets and colons included."""
    return Console(file=file, stderr=file is None, markup=False, emoji=False, highlight=False)


def note(text: str) -> None:
    plain_console().print(text, soft_wrap=True)


def _progress() -> Progress:
    console = plain_console()
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


def frames_with_progress(source: Source) -> Iterator[SourceFrame]:
    with _progress() as progress:
        task = progress.add_task(source.name, total=source.duration_seconds)
        for index, frame in enumerate(source.frames()):
            if not index % FRAMES_PER_UPDATE:
                progress.update(task, completed=frame.time_seconds)
            yield frame


@contextmanager
def steps() -> Iterator[Callable[[str, float], None]]:
    """Takes a step's name and the share of it that is done: a bar on a terminal, and a line a step in a log."""
    with _progress() as progress:
        task = progress.add_task("", total=1)

        def report(step: str, share: float) -> None:
            if step != progress.tasks[0].description:
                progress.reset(task, description=step)
                if progress.disable:
                    note(step)
            progress.update(task, completed=share)

        yield report


class Commentary:
    """A line for each start and end of a live camera's events, and a note for each change in what it can judge."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._condition = ""

    def add(self, decision: pb.Decision) -> None:
        when, event = f"{decision.capture_time.ToDatetime():%Y-%m-%dT%H:%M:%SZ}", decision.event
        judging = decision.state in (pb.STATE_NORMAL, pb.STATE_ALARM)
        condition = "judging" if judging else f"not judging: {decision.detail}"
        if condition != self._condition:
            self._condition = condition
            note(f"{when}  {condition}")
        if event.phase in (pb.PHASE_START, pb.PHASE_END):
            phase = "started" if event.phase == pb.PHASE_START else "ended"
            kind = words.kind_in_zones(words.kind_name(event.kind), event.zones)
            print(f"{when}  {phase}  {kind}: {event.reason}", file=self._file, flush=True)


def print_events(log: EventLog, file: TextIO) -> None:
    console = plain_console(file)
    if log.events:
        table = Table(
            "Start", "End", "Kind", "Peak", "Reason", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False
        )
        for event in log.events:
            end = "open" if event.end_seconds is None else words.clock(event.end_seconds)
            kind = words.kind_in_zones(event.kind, event.zones)
            table.add_row(
                words.clock(event.start_seconds), end, kind, f"{event.peak_score:.1f}", event.reason
            )
        if not console.is_terminal:
            console.width = 200  # one line for each event, in a pipe
        console.print(table)
    count = {0: "No event", 1: "1 event"}.get(len(log.events), f"{len(log.events)} events")
    unjudged = [
        f"{words.duration(log.state_seconds[state])} {words.state_name(state)}"
        for state in (pb.STATE_LEARNING, pb.STATE_BLIND)
        if log.state_seconds[state]
    ]
    aside = f" ({', '.join(unjudged)})" if unjudged else ""
    console.print(f"{count} in {words.duration(log.judged_seconds)} judged{aside}.", soft_wrap=True)
