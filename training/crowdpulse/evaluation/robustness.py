"""Tries disturbances on labelled footage, and finds the strength at which each breaks the detector."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from crowdpulse.evaluation.disturbances import KINDS, UNDISTURBED, Disturbance
from crowdpulse.evaluation.disturbances.disturbance import STRENGTH_RANGE
from crowdpulse.evaluation.excerpts import Excerpt, excerpts, placements, shrunk
from crowdpulse.evaluation.footage import CannotLearnError, Footage
from crowdpulse.evaluation.labels import Clip
from crowdpulse.evaluation.outcomes import Outcome
from crowdpulse.evaluation.progress import Progress, silent
from crowdpulse.evaluation.trials import Trial, mark, watch_disturbed
from crowdpulse.gateway.links import Connect
from crowdpulse.gateway.profile import Profile
from crowdpulse.gateway.settings import stage_settings
from crowdpulse.stage.presets import PRESETS
from crowdpulse.v1.gateway_pb2 import StreamSettings

STRENGTHS = (1.0, 2.0)
SEARCHED_STRENGTHS = (
    0.25,
    0.5,
    0.75,
    1.0,
    1.25,
    1.5,
    1.75,
    2.0,
    2.5,
    3.0,
    3.5,
    4.0,
    5.0,
    6.0,
    STRENGTH_RANGE[1],
)


class Robustness:
    """Each camera is learned once, and again only for what is there while it learns."""

    def __init__(
        self,
        labels_path: Path | str,
        settings: StreamSettings,
        connect: Connect,
        fps: float | None = None,
        keep_decisions: bool = False,
    ) -> None:
        self._preset = PRESETS[stage_settings(settings).preset]
        self._footage = Footage(Path(labels_path), fps)
        self._settings, self._connect, self._keep_decisions = settings, connect, keep_decisions
        self._profiles: dict[str, Profile] = {}
        self._outcomes: dict[Disturbance, Outcome] = {}

    @property
    def warnings(self) -> list[str]:
        """On what could not be read so far."""
        return list(self._footage.warnings.values())

    def measure(
        self,
        kinds: Iterable[str] = KINDS,
        strengths: Sequence[float] = STRENGTHS,
        progress: Progress = silent,
    ) -> list[Outcome]:
        """Each kind at each strength, at every start time, on every scored video."""
        asked = dict.fromkeys(
            Disturbance(kind, 1 if kind == UNDISTURBED else strength)
            for kind in kinds
            for strength in strengths
        )
        trials: dict[Disturbance, list[Trial]] = {case: [] for case in asked if case not in self._outcomes}
        total = len(trials) * sum(len(list(placements(clip))) for clip in self._footage.clips if clip.scored)
        cameras = self._footage.cameras.values() if trials else ()
        results = chain.from_iterable(self._try_camera(clips, list(trials)) for clips in cameras)
        for done, (case, its_trials) in enumerate(results, 1):
            trials[case] += its_trials
            progress("Disturbing", done / total)
        self._outcomes |= {case: Outcome(case.kind, case.strength, tuple(t)) for case, t in trials.items()}
        return [self._outcomes[case] for case in asked]

    def breaking_strength(self, kind: str) -> float | None:
        """A strength that fails, next above one that does not; None if the strongest passes.

        It bisects, after the mild and strong cases, so it can step over a failure between two passes.
        """
        (clean,) = self.measure([UNDISTURBED])
        passing, failing = -1, len(SEARCHED_STRENGTHS)
        first = [SEARCHED_STRENGTHS.index(strength) for strength in STRENGTHS]
        while failing - passing > 1:
            index = next((index for index in first if passing < index < failing), (passing + failing) // 2)
            (outcome,) = self.measure([kind], [SEARCHED_STRENGTHS[index]])
            passing, failing = (passing, index) if outcome.worse_than(clean) else (index, failing)
        return SEARCHED_STRENGTHS[failing] if failing < len(SEARCHED_STRENGTHS) else None

    def _try_camera(
        self, clips: list[Clip], cases: list[Disturbance]
    ) -> Iterator[tuple[Disturbance, list[Trial]]]:
        profiles = {case: self._profile(clips, case) for case in cases}
        for clip in clips:
            for number, excerpt in enumerate(
                excerpts(self._footage, clip, self._preset) if clip.scored else ()
            ):
                for case in cases:
                    yield case, list(self._try(excerpt, case, profiles[case], number))

    def _try(self, excerpt: Excerpt, case: Disturbance, profile: Profile, number: int) -> Iterator[Trial]:
        placed = [
            (
                name,
                start,
                replace(case, start_seconds=start, seed=excerpt.clip.spans[0].line + number + index),
            )
            for index, (name, start) in enumerate(excerpt.starts_seconds.items())
        ]
        if KINDS[case.kind].permanent:
            placed = [("throughout", placed[0][1], case)]
        for name, start, disturbance in placed:
            decisions = list(
                watch_disturbed(excerpt, start, disturbance, self._settings, self._connect, profile)
            )
            trial = mark(excerpt.clip, excerpt.incident, name, disturbance, decisions)
            yield trial if self._keep_decisions else replace(trial, decisions=[])

    def _profile(self, clips: list[Clip], case: Disturbance) -> Profile:
        if KINDS[case.kind].permanent:
            try:
                return self._footage.learn(
                    clips,
                    self._settings,
                    self._connect,
                    lambda frames: case.apply(shrunk(frame, self._preset) for frame in frames),
                )
            except CannotLearnError:
                return Profile()  # a result, not an error: its trials start from nothing, and miss
        camera = clips[0].camera
        if camera not in self._profiles:
            self._profiles[camera] = self._footage.learn(clips, self._settings, self._connect)
        return self._profiles[camera]
