"""The grid scorer: names the pattern of the crowd and of each group, and scores how rare it is."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.features.grid.cells import CELL_MIDDLE
from crowdpulse.features.grid.rows import BOX, DESCRIPTOR, OUTFLOW, Crowds
from crowdpulse.motion.records import Observation
from crowdpulse.scoring.grid.classifier import Classifier
from crowdpulse.scoring.grid.rarity import RADIAL, Rarity, Sighting
from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.models import Model
from crowdpulse.scoring.regions import EXPLAIN_FROM
from crowdpulse.scoring.smoothing import Majority
from crowdpulse.stage.interface import Arrays, Floats, StageSettings
from crowdpulse.v1 import decision_pb2 as pb

MAJORITY_TICKS = 5
EVENTS: dict[int, tuple[int, str]] = {
    pb.PATTERN_EXPLOSION: (pb.KIND_DISPERSAL, "is scattering from one spot"),
    pb.PATTERN_IMPLOSION: (pb.KIND_GATHERING, "is converging on one spot"),
}


@dataclass(slots=True)
class Named:
    """The whole crowd, or one group."""

    pattern: int
    confidence: float
    box: list[float]
    strength: float
    """The net flow out or in, discounted by doubt about the pattern."""


class GridScorer:
    ready = True  # until it has seen something, the floors of its limits hold

    def __init__(self, settings: StageSettings, model: Model) -> None:
        self.version = model.version
        self._settings = settings
        self._classifier = Classifier.from_artifact(model.artifact, settings.preset, model.version)
        self._patterns = self._classifier.patterns.tolist()
        self._rarity = Rarity()
        self._majorities = {pattern: Majority(MAJORITY_TICKS) for pattern in RADIAL}

    def score(self, observation: Observation) -> tuple[Finding, Sighting]:
        motion, crowds = observation.motion, Crowds(**observation.arrays)
        named = self._name(crowds) or [Named(pb.PATTERN_STILL, float(not motion.blind_cause), [], 0.0)]
        strengths = {
            pattern: majority.update(
                max((one.strength for one in named if one.pattern == pattern), default=0.0)
            )
            for pattern, majority in self._majorities.items()
        }
        sighting = Sighting(motion.elapsed_seconds, named[0].pattern, strengths, motion.settled)
        notes = _notes(named)
        if self._settings.include_overlay:
            notes.grid.CopyFrom(_overlay(crowds.lines, *motion.particles.grid_shape))
        return self._finding(named, strengths, notes), sighting

    def _name(self, crowds: Crowds) -> list[Named]:
        if not len(crowds.rows):
            return []
        named = []
        probabilities = self._classifier.probabilities(crowds.rows[:, DESCRIPTOR]).tolist()
        for row, chances in zip(crowds.rows[:, : DESCRIPTOR.start].tolist(), probabilities, strict=True):
            confidence = max(chances)
            pattern = self._patterns[chances.index(confidence)]
            named.append(Named(pattern, confidence, row[BOX], confidence * abs(row[OUTFLOW])))
        return named

    def _finding(self, named: list[Named], strengths: dict[int, float], notes: pb.Decision) -> Finding:
        whole = named[0]
        scores = {pattern: self._rarity.of_strength(pattern, value) for pattern, value in strengths.items()}
        score = max(whole.confidence * self._rarity.of_pattern(whole.pattern), *scores.values())
        explain_from = EXPLAIN_FROM * self._settings.alarm_level
        subjects = [
            one
            for one in named
            if one.pattern in RADIAL and (one is whole or scores[one.pattern] >= explain_from)
        ]
        if not subjects:
            return Finding(score, notes=notes)
        subject = whole if whole.pattern in RADIAL else max(subjects, key=lambda one: one.strength)
        kind, doing = EVENTS[subject.pattern]
        reason = f"{'the crowd' if subject is whole else 'a group'} {doing}"
        return Finding(score, kind, reason, np.array([[*subject.box, score]], np.float32), notes)

    def learn(self, lesson: Sighting) -> None:
        self._rarity.learn(lesson)

    def snapshot(self) -> Arrays:
        return self._rarity.snapshot()

    def restore(self, arrays: Arrays) -> None:
        self._rarity.restore(arrays)


def _notes(named: list[Named]) -> pb.Decision:
    whole, *groups = named
    notes = pb.Decision(pattern=pb.Pattern.ValueType(whole.pattern), pattern_confidence=whole.confidence)
    for group in groups:
        left, top, width, height = group.box
        pattern = pb.Pattern.ValueType(group.pattern)
        notes.groups.add(
            left=left, top=top, width=width, height=height, pattern=pattern, confidence=group.confidence
        )
    return notes


def _overlay(lines: Floats, rows: int, cols: int) -> pb.Grid:
    x, y = ((lines + CELL_MIDDLE) / [[cols], [rows]]).clip(0, 1).tolist()
    return pb.Grid(x=x, y=y)
