"""Every method, by the name that users give it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

from crowdpulse.scoring.interface import Scorer
from crowdpulse.stage.interface import StageSettings
from crowdpulse.stage.presets import DEFAULT, PAPER


@dataclass(frozen=True)
class Method:
    scorer: str
    """The class, by name, so that a process imports only the methods that it runs."""
    has_model: bool = False
    trial: str | None = None
    """A function, by name, that says whether a model can score. Needed unless the scorer tries it on opening."""
    leads: bool = False
    """A leading method raises an alarm on its own; the others need it to agree that something is off."""
    weight: float = 1.0
    """Of its support for a leader."""
    independent: bool = False
    """Whether it measures speed by other means than the leader, so that their agreement counts for more than either."""
    runs_unasked: tuple[str, ...] = (DEFAULT.name, PAPER.name)
    """The presets in which it runs when a stream names no methods."""


METHODS = {
    "grid": Method(
        "crowdpulse.scoring.grid.scorer:GridScorer",
        has_model=True,
        trial="crowdpulse.scoring.trials:try_grid",
        weight=0.7,  # a milling crowd can form a rare pattern by chance
    ),
    # A crowd that is merely denser than the one it learned can take HOSF to 2; two brisk walkers, the others to 1.
    "hosf": Method("crowdpulse.scoring.hosf.scorer:HosfScorer", weight=0.3),
    "paths": Method(
        "crowdpulse.scoring.paths.scorer:PathsScorer",
        has_model=True,
        trial="crowdpulse.scoring.trials:try_paths",
        weight=0.8,
        independent=True,
    ),
    "must": Method(
        "crowdpulse.scoring.must.scorer:MustScorer", has_model=True, weight=0.9, runs_unasked=(DEFAULT.name,)
    ),
    "place": Method("crowdpulse.scoring.place.scorer:PlaceScorer", leads=True),
}


def open_scorer(name: str, settings: StageSettings, *model: object) -> Callable[[], Scorer[Any]]:
    """A maker of scorers that have learned nothing. It takes the method's model, if it has one."""
    return partial(resolve_name(METHODS[name].scorer), settings, *model)
