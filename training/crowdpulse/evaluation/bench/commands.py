"""Runs the real commands as processes, and takes their time and memory."""

import os
import resource
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

import psutil

from crowdpulse.errors import CrowdpulseError
from crowdpulse.evaluation.bench.gauges import resident_mb
from crowdpulse.serving.processes import PROGRAM

SAMPLE_SECONDS = 0.02


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    """Starting included."""
    samples_mb: list[float]
    """Resident memory, at even steps."""


def usage_of(arguments: Sequence[str]) -> Usage:
    cpu_before, samples = _ended_children_cpu_seconds(), []
    with _running(arguments, subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                samples.append(resident_mb(psutil.Process(process.pid)))
            time.sleep(SAMPLE_SECONDS)
    return Usage(_ended_children_cpu_seconds() - cpu_before, samples)


def seconds_to_end(arguments: Sequence[str]) -> float:
    start = time.perf_counter()
    with _running(arguments, subprocess.DEVNULL):
        pass
    return time.perf_counter() - start


def seconds_to_first_line(arguments: Sequence[str]) -> float:
    """Its output is then closed, as by `| head -1`."""
    start = time.perf_counter()
    with _running(arguments, subprocess.PIPE) as process:
        assert process.stdout is not None
        with process.stdout:
            process.stdout.readline()
        return time.perf_counter() - start


def _ended_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def _running(arguments: Sequence[str], output: int) -> Iterator["subprocess.Popen[bytes]"]:
    """Waits for its end. The caller's CROWDPULSE_* settings are left out, as they could name outputs or a server."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CROWDPULSE_")}
    with (
        TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen([*PROGRAM, *arguments], stdout=output, stderr=errors, env=environment) as process,
    ):
        try:
            yield process
            process.wait()
        finally:
            process.kill()
        if process.returncode:
            errors.seek(0)
            said = errors.read().strip().rpartition("\n")[2]
            raise CrowdpulseError(
                f"{arguments[0]} failed while it was timed, with status {process.returncode}. {said}"
            )
