"""What the trials of one disturbance add up to."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from crowdpulse.evaluation.metrics import share
from crowdpulse.evaluation.trials import Trial

SAME_EVENT_SECONDS = 1.0


@dataclass(frozen=True)
class Outcome:
    """Of one kind at one strength."""

    kind: str
    strength: float
    trials: tuple[Trial, ...]

    @property
    def failures(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.failed]

    def figures(self) -> dict[str, Any]:
        def total(name: str) -> int:
            return sum(getattr(trial, name) for trial in self.trials)

        return {
            "kind": self.kind,
            "strength": self.strength,
            "trials": len(self.trials),
            "false_events": sum(len(trial.false_events) for trial in self.trials),
            "incidents": total("caught") + total("missed"),
            "incidents_caught": total("caught"),
            "unseeing_frames": total("unseeing_frames"),
            "normal_unseeing_frames": total("normal_unseeing_frames"),
            "blind_share": share(total("blind_frames"), total("frames")),
            "needlessly_blind_share": share(
                total("needlessly_blind_frames"), total("frames") - total("unseeing_frames")
            ),
        }

    def to_json(self) -> dict[str, Any]:
        failures = [asdict(replace(trial, decisions=[])) for trial in self.failures]
        return self.figures() | {
            "failures": [{k: v for k, v in f.items() if k != "decisions"} for f in failures]
        }

    def worse_than(self, clean: "Outcome") -> bool:
        """Whether it has a failure that the undisturbed footage has not."""
        missed = {(trial.video, trial.onset_seconds) for trial in clean.trials if trial.missed}
        known = [event for trial in clean.trials for event in trial.false_events]
        new_events = (
            all(
                e.video != k.video or abs(e.start_seconds - k.start_seconds) > SAME_EVENT_SECONDS
                for k in known
            )
            for trial in self.trials
            for e in trial.false_events
        )
        return any(new_events) or any(
            trial.normal_unseeing_frames
            or (trial.missed and (trial.video, trial.onset_seconds) not in missed)
            for trial in self.trials
        )
