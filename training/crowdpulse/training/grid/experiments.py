"""The paper's experiments, on simulated clips that are laid out as its MAD data set is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.random import Generator
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, StratifiedKFold

from crowdpulse.evaluation.markdown import markdown
from crowdpulse.features.grid.settings import SETTINGS
from crowdpulse.simulation import Behaviour, Scenario
from crowdpulse.simulation.scenario import RADIAL
from crowdpulse.stage.interface import Floats, Indices
from crowdpulse.stage.presets import PAPER
from crowdpulse.training.grid.clips import NAMES, PAPER_BEHAVIOURS, PATTERN_OF, Clip
from crowdpulse.training.grid.examples import descriptors
from crowdpulse.training.grid.fitting import fit_machine
from crowdpulse.training.grid.measuring import measure
from crowdpulse.training.grid.paths import Script
from crowdpulse.training.jobs import Job

SIZES = (3, 5, 7, 9, 11)
PERSON_PIXELS = (44, 20)  # near and far
CENTRES = ((0.5, 0.55), (0.27, 0.36), (0.73, 0.36), (0.27, 0.74), (0.73, 0.74))
HEADINGS_DEGREES = (0, 90, 45, 135)
CLIP_SECONDS = 0.6  # the paper preset takes flow at every pixel, which is slow
RADIUS_METRES = 3.0
PEOPLE = (8, 20)
FOLDS = REPEATS = 5
PATTERNS = [PATTERN_OF[behaviour] for behaviour in PAPER_BEHAVIOURS]
PROTOCOLS = ("Same distance", "Different distance", "Same position", "Different position", "5×5-fold")

Splits = list[tuple[Indices, Indices]]


@dataclass(frozen=True)
class Take:
    """One cell of the paper's table of clips. A flow's position is its heading, as there."""

    behaviour: Behaviour
    distance: int
    position: int

    def clip(self, rng: Generator, seconds: float) -> Clip:
        radial = self.behaviour in RADIAL
        scenario = Scenario(
            seed=int(rng.integers(2**31)),
            seconds=seconds,
            fps=10,
            normal=self.behaviour,
            person_pixels=PERSON_PIXELS[self.distance],
            centre=CENTRES[self.position if radial else 0],
            heading_degrees=None if radial else HEADINGS_DEGREES[self.position] + 180 * int(rng.integers(2)),
            colour=False,
        )
        return Clip(
            scenario, Script(self.behaviour, int(rng.integers(*PEOPLE)), RADIUS_METRES, seconds).paths(rng)
        )


TAKES = [
    Take(behaviour, distance, position)
    for behaviour, distance in product(PAPER_BEHAVIOURS, range(len(PERSON_PIXELS)))
    for position in range(len(CENTRES if behaviour in RADIAL else HEADINGS_DEGREES))
]


def paper_experiments(job: Job, repeats: int) -> Iterator[str]:
    """Each clip is one example: the mean of its frames' descriptors."""
    usual = SETTINGS[PAPER.name].cells
    grids = list(product((False, True), (usual,) if job.quick else SIZES))
    takes, described = _film(job, TAKES * repeats, grids)
    truth = np.array([PATTERN_OF[take.behaviour] for take in takes])
    protocols = dict(zip(PROTOCOLS, _protocols(takes, truth, job), strict=True))
    accuracies, by_class = [], []
    for index, ((dynamic, cells), rows) in enumerate(zip(grids, described, strict=True)):
        job.progress("Cross-validating", index / len(grids))
        label, results = "Dynamic" if dynamic else "Static", _tested(rows, truth, protocols)
        accuracies.append(
            [f"{label} {cells}×{cells}", *(f"{np.mean(a == b):.2f}" for a, b in results.values())]
        )
        if cells == usual:
            by_class += [
                [f"{label}, {name.lower()}", *_precision_recall(*pair)] for name, pair in results.items()
            ]
    yield f"## Accuracy of the paper preset on {len(takes)} simulated clips"
    yield markdown(("Grid", *PROTOCOLS), accuracies)
    yield f"## Precision / recall, {usual}×{usual}"
    yield markdown(("Test", *(NAMES[pattern] for pattern in PATTERNS)), by_class)


def _film(job: Job, takes: list[Take], grids: list[tuple[bool, int]]) -> tuple[list[Take], list[Floats]]:
    """The takes in which something moved, and their descriptors under each grid."""
    settings = [replace(SETTINGS[PAPER.name], dynamic=dynamic, cells=cells) for dynamic, cells in grids]
    kept, means = [], []
    for index, take in enumerate(takes):
        job.progress("Measuring the paper's clips", index / len(takes))
        clip = take.clip(np.random.default_rng([job.seed, index]), CLIP_SECONDS / (1.5 if job.quick else 1))
        seen = list(measure(clip.frames(), PAPER.name))
        rows = [list(descriptors(seen, grid)) for grid in settings]
        if rows[0]:
            kept.append(take)
            means.append([np.mean(ticks, axis=0) for ticks in rows])
    return kept, [np.array(column) for column in zip(*means, strict=True)]


def _protocols(takes: list[Take], truth: Indices, job: Job) -> list[Splits]:
    """In the order of PROTOCOLS."""
    distance, position = np.array([(take.distance, take.position) for take in takes]).T
    one_out, group_out = list(LeaveOneOut().split(truth)), LeaveOneGroupOut()
    shuffles = np.random.default_rng(job.seed).integers(2**31, size=REPEATS).tolist()
    return [
        [(taught[distance[taught] == distance[tested]], tested) for taught, tested in one_out],
        list(group_out.split(truth, groups=distance)),
        one_out,
        list(group_out.split(truth, groups=position)),
        [
            fold
            for seed in shuffles
            for fold in StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(truth, truth)
        ],
    ]


def _tested(rows: Floats, truth: Indices, protocols: dict[str, Splits]) -> dict[str, tuple[Indices, Indices]]:
    """The true and the named patterns, by protocol."""
    rows = (
        rows @ np.linalg.svd(rows, full_matrices=False).Vh.T
    )  # the same distances in fewer columns, for speed
    return {
        name: (
            np.concatenate([truth[tested] for _, tested in splits]),
            np.concatenate(
                [fit_machine(rows[a], truth[a], invariant=False).predict(rows[b]) for a, b in splits]
            ),
        )
        for name, splits in protocols.items()
    }


def _precision_recall(truth: Indices, named: Indices) -> list[str]:
    precision, recall, _, _ = precision_recall_fscore_support(truth, named, labels=PATTERNS, zero_division=0)
    return [f"{p:.2f} / {r:.2f}" for p, r in zip(precision, recall, strict=True)]
