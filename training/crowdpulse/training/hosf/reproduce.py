"""Yen and Wang's experiment: learn from the first seconds of an escape clip, and judge the rest."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdpulse.errors import InputError
from crowdpulse.evaluation import simulated
from crowdpulse.evaluation.accuracy import Evaluation, evaluate
from crowdpulse.evaluation.markdown import figure, markdown
from crowdpulse.evaluation.metrics import Figures, measure
from crowdpulse.evaluation.tables import figures_table
from crowdpulse.evaluation.traces import fused_trace
from crowdpulse.gateway.links import in_process
from crowdpulse.scoring.models import Models
from crowdpulse.stage.threads import use_one_thread
from crowdpulse.training.jobs import Job
from crowdpulse.v1 import gateway_pb2 as pb

PRESETS = {"paper": pb.PRESET_PAPER, "default": pb.PRESET_DEFAULT}
SIMULATED_CLIPS = 3
LEARN_SECONDS = 8.0  # the paper learns from 5 to 10 s
ONSET_SECONDS = 14.0
QUICK_LEARN_SECONDS = 5.0
QUICK_ONSET_SECONDS = 6.5
QUICK_FPS = 10
QUICK_SIZE = (320, 128)
CAMERA_FPS = 30


def reproduce(job: Job) -> str:
    if job.options:
        raise InputError(f"hosf has no setting {min(job.options)!r}, nor any other. Leave out --set.")
    use_one_thread()
    if job.data and not job.quick:
        return _compare(job, job.data / "umn" / "labels.csv", "UMN")
    with TemporaryDirectory() as folder:
        job.progress("Simulating", 0)
        return _compare(job, _simulate(job, Path(folder)), "simulated escapes")


def _simulate(job: Job, folder: Path) -> Path:
    if job.quick:
        short = simulated.escape(job.seed, QUICK_ONSET_SECONDS, QUICK_FPS, QUICK_SIZE)
        return simulated.film_labelled([short], QUICK_LEARN_SECONDS, folder)
    escapes = [simulated.escape(job.seed + index, ONSET_SECONDS) for index in range(SIMULATED_CLIPS)]
    return simulated.film_labelled(escapes, LEARN_SECONDS, folder)


def _compare(job: Job, labels_path: Path, title: str) -> str:
    timed = {name: _timed(job, labels_path, name) for name in PRESETS}
    evaluations = {name: evaluation for name, (evaluation, _) in timed.items()}
    speeds = [(name, f"{fps:,.0f}", "yes" if fps >= CAMERA_FPS else "no") for name, (_, fps) in timed.items()]
    return "\n\n".join(
        [
            f"## HOSF on {title}",
            "HOSF alone, as published and as it runs by default. No score uses a later frame. False events are in "
            f"{evaluations['paper'].fused.normal_minutes:.1f} min of normal footage.",
            figures_table({name: evaluation.fused for name, evaluation in evaluations.items()}),
            "### By clip",
            _by_clip(evaluations),
            "### Speed, with decoding and learning",
            markdown(("Preset", "Frames per CPU-second", f"Keeps up with {CAMERA_FPS} fps"), speeds),
        ]
    )


def _timed(job: Job, labels_path: Path, preset: str) -> tuple[Evaluation, float]:
    """With the frames per CPU-second."""
    settings = pb.StreamSettings(methods=["hosf"], preset=PRESETS[preset])
    start_seconds = time.process_time()
    evaluation = evaluate(
        labels_path,
        settings,
        in_process(Models()),
        progress=lambda _, share: job.progress(f"Preset {preset}", share),
    )
    frames = sum(len(run.decisions) for run in evaluation.runs)
    return evaluation, frames / (time.process_time() - start_seconds)


def _by_clip(evaluations: dict[str, Evaluation]) -> str:
    rows: dict[str, list[str]] = {}
    for evaluation in evaluations.values():
        for run in evaluation.runs:
            figures = measure([(run.clip, fused_trace(run.decisions))], alarm_level=1.0)
            rows.setdefault(run.clip.name, [run.clip.name]).extend(_cells(figures))
    header = [f"{column}, {name}" for name in evaluations for column in ("AUC", "Delay", "False")]
    return markdown(["Clip", *header], rows.values())


def _cells(figures: Figures) -> tuple[str, str, str]:
    delay = "missed" if figures.missed else figure(figures.median_delay_seconds, ".2f", " s")
    return figure(figures.auc, ".3f"), delay, str(figures.false_events)
