"""Labelled footage on which models are compared: the user's, or a fixed set from the simulator."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdpulse.errors import InputError
from crowdpulse.evaluation.accuracy import Run, evaluate
from crowdpulse.evaluation.footage import Footage
from crowdpulse.evaluation.labels import Label
from crowdpulse.evaluation.progress import Progress
from crowdpulse.evaluation.simulated import film_labelled
from crowdpulse.gateway.links import in_process
from crowdpulse.scoring.models import Model, OneModel
from crowdpulse.simulation import Behaviour, Incident, Scenario
from crowdpulse.training.grid.clips import PATTERN_OF
from crowdpulse.training.manifest import recording_sha256
from crowdpulse.v1.gateway_pb2 import Preset, StreamSettings

SIMULATED = "simulated"
FIRST_SEED = 2**31  # trainers draw their scenes' seeds from below this
LEARN_SECONDS, ONSET_SECONDS, INCIDENT_SECONDS = 7.0, 11.0, 3.0
SCENES = tuple(
    Scenario(
        seed=FIRST_SEED + number,
        seconds=ONSET_SECONDS + INCIDENT_SECONDS,
        fps=10,
        normal=normal,
        incidents=(Incident(incident, ONSET_SECONDS, INCIDENT_SECONDS),),
        people=people,
        person_pixels=person_pixels,
    )
    for number, (normal, incident, people, person_pixels) in enumerate(
        (
            (Behaviour.MILLING, Behaviour.EXPLOSION, 25, 36),
            (Behaviour.MILLING, Behaviour.IMPLOSION, 30, 28),
            (Behaviour.ONE_WAY, Behaviour.SURGE, 15, 44),
            (Behaviour.TWO_WAY, Behaviour.SURGE, 30, 26),
            (Behaviour.TWO_WAY, Behaviour.CYCLIST, 18, 34),
            (Behaviour.ONE_WAY, Behaviour.EXPLOSION, 24, 30),
        )
    )
)
DECIMALS = 3


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    higher_is_better: bool = True

    def worse_than(self, other: "Figure") -> bool:
        return self.value < other.value if self.higher_is_better else self.value > other.value


class HeldOutSet:
    def __init__(self, name: str) -> None:
        """`name` is "simulated" or a labels file, which is checked now: a slip should not cost a training."""
        self.name = name
        self._clips = [] if name == SIMULATED else Footage(Path(name)).clips
        labels = {span.label for clip in self._clips for span in clip.scored}
        if self._clips and labels != {Label.NORMAL, Label.ABNORMAL}:
            raise InputError(f"{name} cannot rank two models without normal and abnormal spans. Label both.")

    def check_unseen(self, data_sha256: dict[str, str]) -> None:
        trained_on = set(data_sha256.values())
        for clip in self._clips if trained_on else ():
            if clip.scored and recording_sha256(clip.path) in trained_on:
                raise InputError(
                    f"{self.name} is not held out: {clip.name} is also in the training data. Take it out of one."
                )

    def score(self, method: str, preset: str, models: list[Model], progress: Progress) -> list[list[Figure]]:
        """Each model's figures, with its method watching alone, as `crowdpulse evaluate` measures them."""
        settings = StreamSettings(methods=[method], preset=Preset.Value(f"PRESET_{preset.upper()}"))
        with self._labels(progress) as labels:
            return [self._figures(labels, settings, model, progress) for model in models]

    def _figures(
        self, labels: Path, settings: StreamSettings, model: Model, progress: Progress
    ) -> list[Figure]:
        evaluation = evaluate(
            labels,
            settings,
            in_process(OneModel(model)),
            progress=lambda _, share: progress(f"Scoring {model.version}", share),
        )
        measured = evaluation.fused
        if measured.auc is None:
            raise InputError(f"{self.name} has no frame in its normal or its abnormal spans. Lengthen them.")
        figures = [
            Figure("AUC", round(measured.auc, DECIMALS)),
            Figure("events caught", measured.events_caught),
            Figure("false events", measured.false_events, higher_is_better=False),
        ]
        if self.name == SIMULATED and "grid" in settings.methods:  # only here are the patterns known
            figures.append(Figure("patterns right", round(_patterns_right(evaluation.runs), DECIMALS)))
        return figures

    @contextmanager
    def _labels(self, progress: Progress) -> Iterator[Path]:
        if self.name != SIMULATED:
            yield Path(self.name)
            return
        progress("Filming the held-out set", 0)
        with TemporaryDirectory() as folder:
            yield film_labelled(SCENES, LEARN_SECONDS, Path(folder))


def _patterns_right(runs: list[Run]) -> float:
    """The share of the scored frames whose pattern is named rightly, of those whose scene has one."""
    right = []
    for run, scene in zip(runs, SCENES, strict=True):
        for span in run.clip.scored:
            behaviour = scene.normal if span.label == Label.NORMAL else scene.incidents[0].behaviour
            if behaviour in PATTERN_OF:
                right += [
                    d.pattern == PATTERN_OF[behaviour] for d in run.decisions if span.holds(d.time_seconds)
                ]
    return sum(right) / len(right)
