"""The reports that `crowdpulse evaluate` prints."""

from collections.abc import Mapping, Sequence

from crowdpulse.evaluation.accuracy import Evaluation
from crowdpulse.evaluation.disturbances import UNDISTURBED
from crowdpulse.evaluation.markdown import UNDEFINED, figure, markdown
from crowdpulse.evaluation.metrics import Figures, Mistake
from crowdpulse.evaluation.outcomes import Outcome
from crowdpulse.evaluation.trials import Trial

MAX_LISTED_FAILURES = 40


def figures_table(detectors: Mapping[str, Figures]) -> str:
    rows = (
        (
            name,
            figure(figures.auc, ".4f"),
            figure(figures.accuracy, ".3f"),
            figure(figures.f1, ".3f"),
            f"{figures.events_caught}/{figures.events}",
            str(figures.false_events),
            figure(figures.median_delay_seconds, ".2f", " s"),
            figure(figures.blind_share, ".1%"),
        )
        for name, figures in detectors.items()
    )
    return markdown(("Detector", "AUC", "Accuracy", "F1", "Caught", "False", "Delay", "Blind"), rows)


def accuracy_report(evaluation: Evaluation) -> str:
    fused = evaluation.fused
    lines = [
        figures_table(evaluation.detectors),
        "",
        f"{fused.frames:,} frames scored. False events are in {fused.normal_minutes:.1f} min of normal footage.",
    ]
    if fused.learning_share:
        lines.append(f"{fused.learning_share:.1%} of the frames came while still learning, and scored 0.")
    if evaluation.region_hit_share is not None:
        lines.append(
            f"The top region touches a true box in {evaluation.region_hit_share:.1%} of alarmed abnormal frames."
        )
    mistakes = [(m, "missed") for m in fused.missed] + [(m, "false event") for m in fused.false_alarms]
    mistakes.sort(key=lambda pair: (pair[0].video, pair[0].start_seconds))
    return "\n".join([*lines, "", *(_mistake(*pair) for pair in mistakes)]).rstrip()


def _mistake(mistake: Mistake, what: str) -> str:
    end = "the end" if mistake.end_seconds is None else f"{mistake.end_seconds:.1f} s"
    reason = f" ({mistake.reason})" if mistake.reason else ""
    return f"- {mistake.video}: {what}, {mistake.start_seconds:.1f} s to {end}{reason}"


def robustness_report(outcomes: Sequence[Outcome], breaking: Mapping[str, float | None] | None = None) -> str:
    """`breaking` has, by kind, the strength at which it breaks."""
    header = ["Disturbance", "Strength", "False", "Caught", "Normal, unseeing", "Blind", "Needlessly"]
    rows = [_outcome(outcome) for outcome in outcomes]
    if breaking:
        header.append("Breaks at")
        unlisted = {
            kind: figure(strength, "g") if strength else "never" for kind, strength in breaking.items()
        }
        rows = [[*row, unlisted.pop(row[0], "")] for row in rows]
    failures = [_failure(trial) for outcome in outcomes for trial in outcome.failures]
    if (more := len(failures) - MAX_LISTED_FAILURES) > 0:
        failures[MAX_LISTED_FAILURES:] = [f"- and {more} more, which --json lists"]
    return "\n".join([markdown(header, rows), "", *failures]).rstrip()


def _outcome(outcome: Outcome) -> list[str]:
    figures = outcome.figures()
    unseeing = figures["unseeing_frames"]
    return [
        outcome.kind,
        UNDEFINED if outcome.kind == UNDISTURBED else f"{outcome.strength:g}",
        str(figures["false_events"]),
        f"{figures['incidents_caught']}/{figures['incidents']}",
        f"{figures['normal_unseeing_frames']}/{unseeing}" if unseeing else UNDEFINED,
        figure(figures["blind_share"], ".0%"),
        figure(figures["needlessly_blind_share"], ".0%"),
    ]


def _failure(trial: Trial) -> str:
    faults = [f"false event at {event.start_seconds:.1f} s ({event.reason})" for event in trial.false_events]
    if trial.missed:
        faults.append(
            "missed" if trial.delay_seconds is None else f"caught after {trial.delay_seconds:.1f} s"
        )
    if trial.normal_unseeing_frames:
        faults.append(f"{trial.normal_unseeing_frames} frames normal while unseeing")
    case = trial.disturbance
    where = f"{trial.video} from {case.start_seconds:.1f} s ({trial.placement})"
    return f"- {case.kind} {case.strength:g}, {where}: {'; '.join(faults)}"
