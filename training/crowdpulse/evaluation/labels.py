"""The labels file: which spans of which videos teach a camera, and which are scored."""

import csv
import reprlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdpulse.errors import InputError
from crowdpulse.evaluation.sheets import Row, read_rows
from crowdpulse.video.locations import is_address

COLUMNS = ("video", "camera", "start_seconds", "end_seconds", "label")
CLOCK_SLACK_SECONDS = 1e-6  # keeps the frame at 60 × 0.1 s from falling on the wrong side of 6


class Label(StrEnum):
    LEARN = auto()
    NORMAL = auto()
    ABNORMAL = auto()


@dataclass(frozen=True, order=True)
class Span:
    """It includes its start and not its end."""

    start_seconds: float
    end_seconds: float
    label: Label
    line: int = 0

    def holds(self, time_seconds: float) -> bool:
        return self.start_seconds <= time_seconds + CLOCK_SLACK_SECONDS < self.end_seconds

    def frames(self, times_seconds: NDArray[np.float64]) -> slice:
        """Of the times, which are in order, those inside the span."""
        edges = np.array([self.start_seconds, self.end_seconds]) - CLOCK_SLACK_SECONDS
        return slice(*np.searchsorted(times_seconds, edges).tolist())


@dataclass(frozen=True)
class Clip:
    """One video, and its spans in order of time."""

    name: str
    path: Path
    camera: str
    spans: tuple[Span, ...]

    def labelled(self, *labels: Label) -> list[Span]:
        return [span for span in self.spans if span.label in labels]

    @property
    def scored(self) -> list[Span]:
        return self.labelled(Label.NORMAL, Label.ABNORMAL)


def read_labels(path: Path) -> list[Clip]:
    """Checks all that can be checked without opening a video."""
    rows: dict[Path, list[Row]] = {}
    for row in read_rows(path, COLUMNS):
        rows.setdefault(video_path(row), []).append(row)
    clips = [_clip(video, its_rows) for video, its_rows in rows.items()]
    taught = {clip.camera for clip in clips if clip.labelled(Label.LEARN)}
    for clip in clips:
        if clip.camera not in taught:
            raise rows[clip.path][0].error(
                f"camera {clip.camera!r} has no learn span. Label some of its normal footage 'learn'."
            )
    if not any(clip.scored for clip in clips):
        raise InputError(f"{path} has nothing to score. Label some spans 'normal' or 'abnormal'.")
    return clips


def write_labels(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Each row holds the COLUMNS."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows((COLUMNS, *rows))


def video_path(row: Row) -> Path:
    """Relative to the file that names it."""
    name = row.text("video")
    if any(character < " " for character in name):
        raise row.error(f"the video {reprlib.repr(name)} holds a control character. Check the quotes.")
    path = row.path.parent / name.replace("\\", "/")
    if is_address(name, path):
        raise row.error("the video is not a file that exists. Give a recording, not a camera's address.")
    return path


def _clip(video: Path, rows: list[Row]) -> Clip:
    name, camera = rows[0].text("video"), _camera(rows[0])
    for row in rows:
        if _camera(row) != camera:
            raise row.error(
                f"{name} is from camera {row.text('camera')!r} here, but {camera!r} on line {rows[0].line}. "
                "Give each video one camera."
            )
    spans = sorted(map(_span, rows))
    for first, second in pairwise(spans):
        if second.start_seconds < first.end_seconds - CLOCK_SLACK_SECONDS:
            raise InputError(
                f"{rows[0].path}, line {second.line}: the span from {second.start_seconds:g} s overlaps that on "
                f"line {first.line}, which ends at {first.end_seconds:g} s. Give each moment one label."
            )
    return Clip(name, video, camera, tuple(spans))


def _camera(row: Row) -> str:
    return unicodedata.normalize("NFC", row.text("camera"))


def _span(row: Row) -> Span:
    label = row.text("label").lower()
    if label not in tuple(Label):
        raise row.error(f"there is no label {reprlib.repr(row.text('label'))}. Use {', '.join(Label)}.")
    start, end = row.seconds("start_seconds"), row.seconds("end_seconds")
    if end <= start:
        raise row.error(
            f"the span ends at {end:g} s, which is not after its start at {start:g} s. Correct it."
        )
    return Span(start, end, Label(label), row.line)
