"""Decisions as JSON Lines."""

import json
import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import Literal

from google.protobuf.json_format import MessageToDict

from crowdpulse.report.output import Output
from crowdpulse.v1.decision_pb2 import Decision, Handling
from crowdpulse.video.base import SourceFrame
from crowdpulse.video.writer import writing_to

FRAME_FIELDS: tuple[Literal["frame_index", "time_seconds", "capture_time", "handling"], ...] = (
    "frame_index",
    "time_seconds",
    "capture_time",
    "handling",
)
"""Those that differ between a tick and the frames that carry its verdict."""


def to_json(decision: Decision) -> str:
    """One line, with the proto's own field names and zero values. An unset message field is left out."""
    verdict = Decision()
    verdict.CopyFrom(decision)
    for name in FRAME_FIELDS:
        verdict.ClearField(name)
    own = {"frame_index": decision.frame_index, "time_seconds": decision.time_seconds}
    captured = (
        {"capture_time": decision.capture_time.ToJsonString()} if decision.HasField("capture_time") else {}
    )
    # A later release may send a value that has no name here.
    named = Handling.DESCRIPTOR.values_by_number.get(decision.handling)
    opening = json.dumps(own | captured | {"handling": named.name if named else decision.handling})
    return f"{opening[:-1]}, {_verdict_json(verdict.SerializeToString())[1:]}"


@lru_cache(maxsize=1)
def _verdict_json(verdict: bytes) -> str:
    """Protobuf's printer is slow, so a verdict is printed once for all of its frames."""
    fields = MessageToDict(
        Decision.FromString(verdict),
        always_print_fields_with_no_presence=True,
        preserving_proto_field_name=True,
    )
    return json.dumps({name: value for name, value in fields.items() if name not in FRAME_FIELDS})


class DecisionsWriter(Output):
    """Writes to a file, or to standard output for "-". Each line is flushed, so a reader can follow along."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = path
        with writing_to(path):
            self._file = sys.stdout if str(path) == "-" else Path(path).open("w", encoding="utf-8")  # noqa: SIM115

    def add(self, frame: SourceFrame, decision: Decision) -> None:
        with writing_to(self._path):
            self._file.write(to_json(decision) + "\n")
            self._file.flush()

    def close(self) -> None:
        if str(self._path) != "-":
            with writing_to(self._path):
                self._file.close()
