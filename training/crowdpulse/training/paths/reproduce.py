"""`crowdpulse reproduce paths`: the paper's comparison, and what each departure from the paper is worth."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from crowdpulse.evaluation.markdown import markdown
from crowdpulse.evaluation.progress import Progress
from crowdpulse.scoring.paths.network import Network
from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.training.jobs import Job
from crowdpulse.training.options import Options
from crowdpulse.training.paths import gslm, simulated, train
from crowdpulse.training.paths.following import Variant
from crowdpulse.training.paths.options import RANGES
from crowdpulse.training.paths.particle_filter import ParticleFilter
from crowdpulse.training.paths.real import DataSet
from crowdpulse.training.paths.samples import Samples
from crowdpulse.training.paths.sightings import Sightings, balanced_accuracy, by_track, direction_accuracy

PARTS = ("all", "comparison", "departures", "product")
TICK_RATES = (10.0,)
HELD_OUT_EVERY = 3

_PAPER, _OURS = Variant.of(PAPER.name), Variant.of(DEFAULT.name)
TRACKERS = {"hybrid": _PAPER, "particle filter": replace(_PAPER, kind=ParticleFilter)}
DEPARTURES = {
    "default": _OURS,
    "no first guess from flow": replace(_OURS, tracking=replace(_PAPER.tracking, centred=True)),
    "no centring": replace(_OURS, tracking=replace(_OURS.tracking, centred=False)),
    "no zero-stopping": replace(_OURS, tracking=replace(_OURS.tracking, zero_stopping=False)),
    "paths of 100 steps": replace(_OURS, features=replace(_PAPER.features, relative=True)),
    "features in pixels": replace(_OURS, features=replace(_OURS.features, relative=False)),
    "particle filter": replace(_OURS, kind=ParticleFilter),
    "paper": _PAPER,
}


@dataclass(frozen=True)
class Size:
    clips: int = 24
    seeds: int = 5
    samples: int = 1000
    iterations: int = 20
    hidden: tuple[int, ...] = (10, 20, 30, 40, 50)


QUICK = Size(clips=1, seeds=1, samples=200, iterations=5, hidden=(10,))


@dataclass(frozen=True)
class Trial:
    """One variant's paths: simulated ones to train and to test on, and PETS's and Ped2's if they are at hand."""

    taught: Samples
    held_out: Samples
    real: tuple[Sightings, ...]

    @property
    def columns(self) -> list[str]:
        real = ["PETS direction", "Ped2 activity"] if self.real else []
        return ["Simulated direction", "Simulated activity", *real]

    def figures(self, network: Network) -> list[float]:
        figures = list(self.held_out.accuracy(network))
        if self.real:
            pets, ped2 = (Samples(s.values, s.direction, s.abnormal).accuracy(network) for s in self.real)
            figures += [pets[0], ped2[1]]
        return figures

    def fits(self, plan: gslm.Plan, size: Size, seed: int) -> tuple[list[str], list[str]]:
        """Over the seeds: the accuracies; and the training error and CPU-seconds."""
        rows = []
        for each in range(seed, seed + size.seeds):
            started = time.process_time()
            fit = gslm.fit(*self.taught.draw(size.samples, each), plan, each)
            rows.append([fit.errors[-1], time.process_time() - started, *self.figures(fit.network)])
        (error, seconds, *means), (_, _, *spreads) = np.mean(rows, axis=0), np.std(rows, axis=0)
        accuracies = [
            f"{100 * mean:.1f} ± {100 * spread:.1f}" for mean, spread in zip(means, spreads, strict=True)
        ]
        return accuracies, [f"{error:.4f}", f"{seconds:.1f}"]


def reproduce(job: Job) -> str:
    options = Options("paths", job.options, ("part", "seeds", "clips"), RANGES)
    size = QUICK if job.quick else Size()
    part = options.choice("part", PARTS)
    size = replace(size, seeds=options.count("seeds", size.seeds), clips=options.count("clips", size.clips))
    real = _data_sets(job.data)
    sections = []
    if part in ("all", "comparison"):
        trials = _trials(TRACKERS, simulated.FLOWS, real, size, job)
        sections += ["## The paper's comparison", _comparison(trials, size, job.seed, job.progress)]
    if part in ("all", "departures"):
        fewer = replace(size, clips=max(size.clips * 5 // 8, 1))  # there are many more trackers to run
        trials = _trials(DEPARTURES, simulated.ALL_LIFE, real, fewer, job)
        sections += ["## One departure undone at a time", _departures(trials, size, job.seed)]
    if real and part in ("all", "product"):
        sections += ["## The packaged model", markdown(("Figure", "Value"), _product(*real))]
    if not real:
        sections.append(
            "All of this is simulated. Pass --footage with pets/ and ped2/ in it for real figures."
        )
    return "\n\n".join(sections)


def _data_sets(folder: Path | None) -> tuple[DataSet, ...]:
    return (DataSet(folder / "pets"), DataSet(folder / "ped2")) if folder else ()


def _trials(
    variants: Mapping[str, Variant], life: simulated.Life, real: tuple[DataSet, ...], size: Size, job: Job
) -> dict[str, Trial]:
    clips = simulated.clips(job.seed, size.clips + max(size.clips // HELD_OUT_EVERY, 1), TICK_RATES, life)
    taught = simulated.samples(clips[: size.clips], variants, job.progress)
    held_out = simulated.samples(clips[size.clips :], variants, job.progress)
    job.progress("Following real crowds", 0)
    seen = [data.features(variants) for data in real]
    return {name: Trial(taught[name], held_out[name], tuple(s[name] for s in seen)) for name in variants}


def _comparison(trials: dict[str, Trial], size: Size, seed: int, progress: Progress) -> str:
    cases, rows = list(product(trials, gslm.TRAINERS, size.hidden)), []
    for number, (name, trainer, hidden) in enumerate(cases):
        progress("Training", number / len(cases))
        accuracies, costs = trials[name].fits(gslm.Plan(trainer, hidden, size.iterations), size, seed)
        rows.append([f"{name} + {trainer.upper()}", str(hidden), *accuracies, *costs])
    return markdown(("Method", "Q", *trials["hybrid"].columns, "Training error", "CPU s"), rows)


def _departures(trials: dict[str, Trial], size: Size, seed: int) -> str:
    plan, rows = gslm.Plan("gslm", train.HIDDEN[DEFAULT.name], size.iterations), []
    for name, trial in trials.items():
        rows.append(
            [
                name,
                *trial.fits(plan, size, seed)[0],
                *(_tracking(trial.real[0]).values() if trial.real else ()),
            ]
        )
    first = trials["default"]
    return markdown(("Variant", *first.columns, *(_tracking(first.real[0]) if first.real else ())), rows)


def _tracking(pets: Sightings) -> dict[str, str]:
    return {
        "PETS movers tracked": f"{100 * pets.carried_share:.1f}",
        "PETS points on a person": f"{100 * pets.on_person.mean():.1f}",
        "PETS identity switches": str(pets.identity_switches),
    }


def _product(pets_set: DataSet, ped2_set: DataSet) -> Iterator[tuple[str, str]]:
    pets, ped2 = pets_set.verdicts(), ped2_set.verdicts()
    yield from _tracking(pets).items()
    said, true = ped2.values[:, 1] > 0, ped2.abnormal
    mostly_true, firsts = by_track(ped2.track, true), np.unique(ped2.track, return_index=True)[1]
    shares = {
        "PETS direction": direction_accuracy(pets.values[:, 0].astype(np.intp), pets.direction),
        "PETS points called abnormal": pets.values[:, 1].mean(),
        "Ped2 activity, by point": balanced_accuracy(said, true),
        "Ped2 activity, by track": balanced_accuracy(by_track(ped2.track, said)[firsts], mostly_true[firsts]),
        "Ped2 points in a box that are called abnormal": said[true].mean(),
        "Ped2 other points that are called normal": 1 - said[~true].mean(),
        "Ped2 points in a box whose track is mostly outside": 1 - mostly_true[true].mean(),
    }
    yield from ((name, f"{100 * share:.1f}") for name, share in shares.items())
