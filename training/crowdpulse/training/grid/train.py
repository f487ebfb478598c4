"""`crowdpulse train grid`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from crowdpulse.artifacts import Artifact
from crowdpulse.errors import InputError
from crowdpulse.features.grid.settings import SETTINGS
from crowdpulse.scoring.grid.classifier import Classifier
from crowdpulse.simulation import Behaviour
from crowdpulse.stage.interface import Floats
from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.stage.threads import use_one_thread
from crowdpulse.training.grid.clips import BEHAVIOURS, NAMES, PAPER_BEHAVIOURS, Clip, draw_clips
from crowdpulse.training.grid.examples import Examples, descriptors
from crowdpulse.training.grid.fitting import FOLDS, fit, margins
from crowdpulse.training.grid.folders import FileClip, find_clips
from crowdpulse.training.grid.measuring import measure
from crowdpulse.training.jobs import Job
from crowdpulse.training.manifest import fingerprint, with_parity
from crowdpulse.training.options import Options

MAX_EXAMPLES = 8000  # fitting grows with their square, and scoring with the support vectors
MAX_CLIPS = 10_000
QUICK_SECONDS = 1.2
PARITY_EXAMPLES = 1000


@dataclass(frozen=True)
class Recipe:
    behaviours: tuple[Behaviour, ...]
    clips: int
    clip_seconds: float
    gap_seconds: float
    """Between the examples taken from one clip."""

    def for_job(self, job: Job) -> Self:
        return replace(self, clips=self.fewest_clips, clip_seconds=QUICK_SECONDS) if job.quick else self

    @property
    def fewest_clips(self) -> int:
        return FOLDS * len(self.behaviours)


RECIPES = {
    DEFAULT.name: Recipe(BEHAVIOURS, clips=1170, clip_seconds=3.0, gap_seconds=0.55),
    PAPER.name: Recipe(PAPER_BEHAVIOURS, clips=240, clip_seconds=1.0, gap_seconds=0.45),
}


def train(job: Job) -> Artifact:
    use_one_thread()
    grid, clips = replace(SETTINGS[job.preset], groups=False), _clips(job)
    described = []
    for index, clip in enumerate(clips):
        job.progress("Measuring clips", index / len(clips))
        rows = list(descriptors(measure(clip.frames(), job.preset), grid, RECIPES[job.preset].gap_seconds))
        described.append((clip.pattern, _thinned(rows, max(MAX_EXAMPLES // len(clips), 1))))
    counts = _usable_clips(described)
    if job.data:
        _check_enough(counts)
    job.progress("Fitting", 0)
    examples = Examples.of(described)
    if grid.invariant:
        examples = examples.with_hurried_flows(job.seed)
    fitted = fit(examples, grid.invariant)
    facts = {
        "settings": asdict(SETTINGS[job.preset]),
        "trained_on": "own clips" if job.data else "simulator",
        "seed": job.seed,
        "clips": counts,
        "examples_sha256": fingerprint(examples.descriptors, examples.patterns),
        "held_out_accuracy": round(fitted.held_out_accuracy, 4),
    }
    artifact = fitted.classifier().to_artifact(job.preset, facts)
    served, checked = (
        Classifier.from_artifact(artifact, job.preset, "just trained"),
        examples.descriptors[:PARITY_EXAMPLES],
    )
    trained = fitted.softmax.predict_proba(margins(fitted.machine, checked))
    return with_parity(artifact, trained, served.probabilities(checked))


def _clips(job: Job) -> Sequence[Clip | FileClip]:
    recipe = RECIPES[job.preset].for_job(job)
    options = Options("grid", job.options, ["clips"], {"clips": (recipe.fewest_clips, MAX_CLIPS)})
    count = options.count("clips", recipe.clips)
    if job.data is None:
        return list(draw_clips(job.seed, count, recipe.behaviours, recipe.clip_seconds))
    if job.options:
        raise InputError("clips= counts simulated clips, and --data replaces those. Leave one of them out.")
    return find_clips(job.data)


def _thinned(rows: list[Floats], most: int) -> list[Floats]:
    return [rows[index] for index in np.linspace(0, len(rows) - 1, min(most, len(rows)), dtype=int)]


def _usable_clips(described: list[tuple[int, list[Floats]]]) -> dict[str, int]:
    """By pattern, the clips in which something moved."""
    counts: Counter[str] = Counter()
    for pattern, rows in described:
        counts[NAMES[pattern]] += bool(rows)
    return dict(counts)


def _check_enough(counts: dict[str, int]) -> None:
    for name, count in counts.items():
        if count < FOLDS:
            raise InputError(
                f"People move in only {count} of the {name} clips. Give {FOLDS} or more, each over a second long."
            )
