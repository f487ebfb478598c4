"""`crowdpulse evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdpulse.cli import options
from crowdpulse.cli.options import flag, option
from crowdpulse.errors import InputError

if TYPE_CHECKING:
    from crowdpulse.evaluation.accuracy import Evaluation
    from crowdpulse.evaluation.robustness import Robustness


def evaluate(
    labels: Annotated[Path, typer.Argument(metavar="LABELS.csv", help="Spans of videos, and their labels.")],
    kinds: Annotated[
        list[str] | None, typer.Argument(metavar="[KIND...]", help="With --disturb. Default: every kind.")
    ] = None,
    methods: options.Methods = None,
    preset: options.Preset = options.PresetName.DEFAULT,
    sensitivity: options.Sensitivity = 1,
    model: options.Model = None,
    store: options.Store = None,
    fps: options.Fps = None,
    as_json: Annotated[bool, flag("json", "Print JSON in place of a table.")] = False,
    roc: Annotated[Path | None, option("roc", "Draw the ROC curves.", "FILE.svg")] = None,
    disturb: Annotated[
        bool, flag("disturb", "Add rain, shake, flicker and the like to the footage.")
    ] = False,
    strength: Annotated[
        list[float] | None, option("strength", "With --disturb. Default: 1 (mild) and 2 (strong).", "X")
    ] = None,
    breaking: Annotated[
        bool, flag("breaking", "With --disturb, search for the strength at which each kind breaks.")
    ] = False,
) -> None:
    """Measure accuracy on labelled footage, as it is or disturbed."""
    from crowdpulse.artifacts import Store
    from crowdpulse.cli import terminal
    from crowdpulse.evaluation import accuracy
    from crowdpulse.evaluation.robustness import Robustness
    from crowdpulse.gateway.links import in_process
    from crowdpulse.scoring.models import Models
    from crowdpulse.stage.threads import use_one_thread

    if not disturb and (kinds or strength or breaking):
        raise InputError(
            "A kind, --strength and --breaking are for disturbances. Add --disturb, or pass one file."
        )
    if roc:
        _check_roc(roc, disturb)
    use_one_thread()
    settings = options.stream_settings(methods, preset, sensitivity=sensitivity, models=model)
    connect = in_process(Models(Store(store)))
    if disturb:
        _disturb(Robustness(labels, settings, connect, fps), kinds or [], strength or [], breaking, as_json)
        return
    with terminal.steps() as progress:
        evaluation = accuracy.evaluate(labels, settings, connect, fps, progress)
    _report(evaluation, as_json, roc)


def _check_roc(roc: Path, disturb: bool) -> None:
    from crowdpulse.cli.destinations import check_writable

    if disturb:
        raise InputError("--disturb draws no ROC curve. Leave out one of the two.")
    if roc.suffix.lower() != ".svg":
        raise InputError(f"{roc} cannot hold the ROC plot, which is SVG. Give a name that ends in .svg.")
    check_writable(roc)


def _report(evaluation: "Evaluation", as_json: bool, roc: Path | None) -> None:
    from crowdpulse.cli import terminal
    from crowdpulse.evaluation.roc import roc_svg
    from crowdpulse.evaluation.tables import accuracy_report
    from crowdpulse.video.writer import writing_to

    for warning in evaluation.warnings:
        terminal.note(f"crowdpulse: {warning}")
    print(json.dumps(evaluation.to_json(), indent=2) if as_json else accuracy_report(evaluation))
    if roc and evaluation.fused.roc is None:
        raise InputError(
            f"{roc} was not drawn: a ROC curve needs both normal and abnormal spans. Label both."
        )
    if roc:
        with writing_to(roc):
            roc.write_text(roc_svg(evaluation.detectors), encoding="utf-8")


def _disturb(
    robustness: "Robustness", kinds: list[str], strengths: list[float], breaking: bool, as_json: bool
) -> None:
    from crowdpulse.cli import terminal
    from crowdpulse.evaluation.disturbances import KINDS, UNDISTURBED
    from crowdpulse.evaluation.robustness import STRENGTHS
    from crowdpulse.evaluation.tables import robustness_report

    asked = [name for text in kinds for name in text.lower().split(",") if name] or KINDS
    names = [name for name in dict.fromkeys(asked) if name != UNDISTURBED]
    breaks: dict[str, float | None] = {}
    with terminal.steps() as progress:
        outcomes = robustness.measure([UNDISTURBED, *names], strengths or STRENGTHS, progress)
        for done, name in enumerate(names if breaking else ()):
            progress("Searching", done / len(names))
            breaks[name] = robustness.breaking_strength(name)
    for warning in robustness.warnings:
        terminal.note(f"crowdpulse: {warning}")
    if as_json:
        rows = [outcome.to_json() for outcome in outcomes]
        print(json.dumps({"disturbances": rows, "breaking_strengths": breaks}, indent=2))
    else:
        print(robustness_report(outcomes, breaks))
