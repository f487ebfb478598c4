"""What every method's trainer is given, and gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from crowdpulse.artifacts import Artifact, decode, encode
from crowdpulse.errors import InputError
from crowdpulse.evaluation.progress import Progress, silent

TRAINERS = ("grid", "paths", "must")
REPRODUCERS = ("grid", "hosf", "paths", "must")


@dataclass(frozen=True)
class Job:
    preset: str = "default"
    seed: int = 0
    data: Path | None = None
    """The user's own footage; for a reproduction, the folder of data sets. Otherwise only the simulator is used."""
    quick: bool = False
    """A run of a few seconds that goes through every step, and is not meant to be good."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The method's own settings. One that it does not know is refused."""
    progress: Progress = silent


def train(method: str, job: Job) -> Artifact:
    """A model that scores as it did in training, and fits its scorer. Its metadata is its manifest."""
    from crowdpulse.scoring.models import Model, check_model
    from crowdpulse.training.manifest import data_hashes, with_manifest

    trainer = _entry(method, TRAINERS, "train")
    facts = {
        "method": method,
        "preset": job.preset,
        "seed": job.seed,
        "quick": job.quick,
        "set": dict(job.options),
    }
    artifact = with_manifest(trainer(job), facts, data_hashes(job.data))
    stored = decode(encode(artifact), "The trained model")
    return check_model(method, job.preset, Model("just trained", stored)).artifact


def check_trainable(method: str) -> None:
    _check(method, TRAINERS, "train")


def reproduce(method: str, job: Job) -> str:
    """The paper's experiments, as Markdown."""
    tables: str = _entry(method, REPRODUCERS, "reproduce")(job)
    return tables


def _entry(method: str, methods: tuple[str, ...], verb: str) -> Callable[[Job], Any]:
    _check(method, methods, verb)
    entry: Callable[[Job], Any] = resolve_name(f"crowdpulse.training.{method}.{verb}:{verb}")
    return entry


def _check(method: str, methods: tuple[str, ...], verb: str) -> None:
    if method not in methods:
        raise InputError(f"There is no method {method!r} to {verb}. Choose from {', '.join(methods)}.")
