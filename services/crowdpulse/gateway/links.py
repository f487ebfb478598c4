"""How the gateway reaches a stage: one interface, whether the stage is in this process or another."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from crowdpulse.features.stage import FeatureStage
from crowdpulse.gateway.reloading import ReloadingStage
from crowdpulse.gateway.restoring import restore_own
from crowdpulse.motion.stage import MotionStage
from crowdpulse.scoring.current import CurrentModels
from crowdpulse.scoring.models import Models
from crowdpulse.scoring.registry import METHODS, open_scorer
from crowdpulse.scoring.stage import ScoringStage
from crowdpulse.stage.interface import In_contra, Out_co, Snapshot, Stage, StageSettings, Tick

MOTION = "motion"
FEATURES = "features"

In = TypeVar("In")
Out = TypeVar("Out")


class Link(Protocol[In_contra, Out_co]):
    """Several ticks may be sent before the first result is received."""

    def send(self, tick: Tick, record: In_contra) -> None: ...

    def receive(self) -> Out_co | None:
        """The result of the oldest tick not yet received, or None if the stage was lost."""

    def snapshot(self) -> Snapshot | None:
        """Called only with no tick in flight. None if the stage is lost."""

    def close(self) -> None: ...


Connect = Callable[[str, StageSettings, Sequence[Snapshot]], Link[Any, Any]]
"""Opens a link to the named stage, and hands it the parts of the profile that it made."""


def stage_names(settings: StageSettings) -> tuple[str, ...]:
    """Those that a stream needs, in the order in which a tick meets them."""
    return (MOTION, FEATURES, *settings.methods)


def open_stage(
    name: str, settings: StageSettings, snapshots: Sequence[Snapshot], models: Models
) -> Stage[Any, Any]:
    """The named stage, restored from the snapshot of its own version if there is one."""
    restore = partial(restore_own, name, settings)
    stage: Stage[Any, Any]
    if name == MOTION:
        stage = MotionStage(settings)
    elif name == FEATURES:
        stage = FeatureStage(settings)
    elif METHODS[name].has_model:
        return ReloadingStage(name, settings, snapshots, models, restore)
    else:
        stage = ScoringStage(open_scorer(name, settings), settings)
    restore(stage, snapshots)
    return stage


class LocalLink(Generic[In, Out]):
    """Ticks wait until a result is wanted: a stage that takes several in a row has warm caches."""

    def __init__(self, stage: Stage[In, Out]) -> None:
        self._stage = stage
        self._waiting: list[tuple[Tick, In]] = []
        self._results: deque[Out] = deque()

    def send(self, tick: Tick, record: In) -> None:
        self._waiting.append((tick, record))

    def receive(self) -> Out:
        if not self._results:
            waiting, self._waiting = self._waiting, []
            self._results.extend(self._stage.step(tick, record) for tick, record in waiting)
        return self._results.popleft()

    def snapshot(self) -> Snapshot:
        return self._stage.snapshot()

    def close(self) -> None:
        pass


def in_process(models: Models) -> Connect:
    """A live stream follows the current models of the store, as it would in a service."""

    def connect(name: str, settings: StageSettings, snapshots: Sequence[Snapshot]) -> Link[Any, Any]:
        followed = models.store if settings.keeps_learning else None
        return LocalLink(
            open_stage(name, settings, snapshots, CurrentModels.shared(followed) if followed else models)
        )

    return connect
