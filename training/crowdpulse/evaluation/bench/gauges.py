"""Reads the CPU time and memory of processes."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

import psutil

Result = TypeVar("Result")


def resident_mb(process: psutil.Process) -> float:
    return float(process.memory_info().rss) / 1e6


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.user + times.system)


def family_cpu_seconds(pid: int) -> float:
    """Of a process that still runs, and of its children."""
    parent = psutil.Process(pid)
    return sum(map(cpu_seconds, (parent, *parent.children(recursive=True))))


def in_new_process(measure: Callable[[], Result]) -> Result:
    """There, no memory that was freed earlier can hide what is measured."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure).result()
