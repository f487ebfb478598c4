"""`crowdpulse train paths`."""

from dataclasses import asdict

import numpy as np

from crowdpulse.artifacts import Artifact, decode, encode
from crowdpulse.scoring.paths.network import Network
from crowdpulse.stage.interface import Indices, Mask
from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.training.jobs import Job
from crowdpulse.training.manifest import fingerprint, with_parity
from crowdpulse.training.options import Options
from crowdpulse.training.paths import gslm, own_tracks, simulated
from crowdpulse.training.paths.following import Variant
from crowdpulse.training.paths.options import RANGES
from crowdpulse.training.paths.samples import Samples

SETTINGS = ("trainer", "hidden", "iterations", "samples", "clips", "fps")
HIDDEN = {DEFAULT.name: 12, PAPER.name: 50}
CLIPS = {DEFAULT.name: 120, PAPER.name: 25}
TICK_RATES = {DEFAULT.name: (7.0, 8.3, 10.0, 10.0, 11.5), PAPER.name: (10.0, 25.0, 30.0)}
SAMPLES, QUICK_SAMPLES = {DEFAULT.name: 24_000, PAPER.name: 4_000}, 400
ITERATIONS, QUICK_ITERATIONS = 50, 10
HELD_OUT_EVERY = 5


def train(job: Job) -> Artifact:
    options = Options("paths", job.options, SETTINGS, RANGES)
    plan = gslm.Plan(
        trainer=options.choice("trainer", gslm.TRAINERS),
        hidden=options.count("hidden", HIDDEN[job.preset]),
        iterations=options.count("iterations", QUICK_ITERATIONS if job.quick else ITERATIONS),
    )
    count = options.count("samples", QUICK_SAMPLES if job.quick else SAMPLES[job.preset])
    clips, fps = options.count("clips", 2 if job.quick else CLIPS[job.preset]), options.number("fps")
    if job.data is None:
        taught, held_out = _simulated(job, clips, fps)
    else:
        samples, track = own_tracks.read_samples(job.data, job.preset, fps)
        held = _held_out(track, samples.abnormal)
        taught, held_out = samples.select(~held), samples.select(held)
    features, targets = taught.draw(count, job.seed)
    fit = gslm.fit(features, targets, plan, job.seed, job.progress)
    figures = {
        "training_error": fit.errors[-1],
        "search_wins": fit.search_wins,
        "paths": len(taught.abnormal),
    }
    if held_out.abnormal.any() and not held_out.abnormal.all():
        figures["held_out_direction"], figures["held_out_activity"] = held_out.accuracy(fit.network)
    artifact = fit.network.to_artifact(
        {
            "preset": job.preset,
            "seed": job.seed,
            "data": job.data.name if job.data else "simulator",
            "examples_sha256": fingerprint(features, targets),
            "settings": asdict(plan) | {"samples": count},
            "preprocessing": asdict(Variant.of(job.preset).features),
            "figures": {name: round(value, 4) for name, value in figures.items()},
        }
    )
    served = Network.from_artifact(decode(encode(artifact), "The trained model"), "just trained", job.preset)
    return with_parity(artifact, fit.network.judge(features)[1], served.judge(features)[1])


def _simulated(job: Job, count: int, fps: float | None) -> tuple[Samples, Samples]:
    rates = (fps,) if fps else TICK_RATES[job.preset]
    clips = simulated.clips(job.seed, count + max(count // HELD_OUT_EVERY, 1), rates)
    taught, held_out = (
        simulated.samples(some, {job.preset: Variant.of(job.preset)}, job.progress)[job.preset]
        for some in (clips[:count], clips[count:])
    )
    return taught, held_out


def _held_out(track: Indices, abnormal: Mask) -> Mask:
    """Whole tracks, as one's paths are much alike. A class with few tracks keeps them all for training."""
    classes = (np.unique(track[abnormal]), np.unique(track[~abnormal]))
    return np.isin(track, np.concatenate([some[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY] for some in classes]))
