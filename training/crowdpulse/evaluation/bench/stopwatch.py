"""CPU time by stage, taken at the links to in-process stages."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from crowdpulse.gateway.links import Connect, Link
from crowdpulse.stage.interface import Snapshot, StageSettings


class Stopwatch:
    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self.spent_ns: Counter[str] = Counter()

    def connect(self, name: str, settings: StageSettings, snapshots: Sequence[Snapshot]) -> Link[Any, Any]:
        return _TimedLink(self._connect(name, settings, snapshots), name, self.spent_ns)


class _TimedLink:
    """An in-process stage does its work as its result is received."""

    def __init__(self, link: Link[Any, Any], name: str, spent_ns: Counter[str]) -> None:
        self._link, self._name, self._spent_ns = link, name, spent_ns

    def receive(self) -> object:
        start_ns = time.process_time_ns()
        result = self._link.receive()
        self._spent_ns[self._name] += time.process_time_ns() - start_ns
        return result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._link, name)
