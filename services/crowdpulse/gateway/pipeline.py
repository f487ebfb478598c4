"""Takes ticks through the stages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from crowdpulse.features.stage import Features
from crowdpulse.gateway.links import FEATURES, MOTION, Connect, Link, stage_names
from crowdpulse.gateway.profile import Profile
from crowdpulse.motion.records import Motion, Observation, View
from crowdpulse.scoring.stage import Opinion
from crowdpulse.stage.interface import Snapshot, StageSettings, Tick


@dataclass(slots=True)
class Analysis:
    """What the stages made of one tick. What a lost stage would have given is missing."""

    tick: Tick
    motion: Motion | None = None
    opinions: dict[str, Opinion] = field(default_factory=dict)


class Pipeline:
    def __init__(self, settings: StageSettings, profile: Profile, connect: Connect) -> None:
        self._links: dict[str, Link[Any, Any]] = {}
        try:
            for name in stage_names(settings):
                self._links[name] = connect(name, settings, profile.parts.get(name, ()))
        except BaseException:
            self.close()
            raise
        self._motion: Link[View, Observation] = self._links[MOTION]
        self._features: Link[Observation, Features] = self._links[FEATURES]
        self._scorers: dict[str, Link[Observation, Opinion]] = {
            name: self._links[name] for name in settings.methods
        }

    def analyse(self, views: Sequence[tuple[Tick, View]]) -> list[Analysis]:
        """Each result is passed on as it arrives, so remote stages work on different ticks at once."""
        analyses = [Analysis(tick) for tick, _ in views]
        for tick, view in views:
            self._motion.send(tick, view)
        measured = []
        for analysis in analyses:
            if (observation := self._motion.receive()) is not None:
                analysis.motion = observation.motion
                self._features.send(analysis.tick, observation)
                measured.append((analysis, observation))
        described = []
        for analysis, observation in measured:
            if (features := self._features.receive()) is not None:
                enriched = Observation(observation.motion, {**observation.arrays, **features.arrays})
                for name, scorer in self._scorers.items():
                    scorer.send(analysis.tick, enriched.of(name))
                described.append(analysis)
        for analysis in described:
            for name, scorer in self._scorers.items():
                if (opinion := scorer.receive()) is not None:
                    analysis.opinions[name] = opinion
        return analyses

    def snapshots(self) -> dict[str, Snapshot]:
        """Of every stage that can be reached and has learned something."""
        taken = {name: link.snapshot() for name, link in self._links.items()}
        return {name: snapshot for name, snapshot in taken.items() if snapshot and snapshot.arrays}

    def close(self) -> None:
        for link in self._links.values():
            link.close()
