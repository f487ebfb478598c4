"""A camera's normal, for a method that fits a model to a sample of it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from crowdpulse.scoring.calibration import Calibration, Limits
from crowdpulse.scoring.reservoir import Reservoir
from crowdpulse.stage.interface import Arrays, Floats, nest, unnest
from crowdpulse.stage.learned import restore_parts, snapshot_parts

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

FIRST_FIT_SECONDS = 1.0
MAX_REFIT_SECONDS = 120.0

Fitted = TypeVar("Fitted", bound="DataclassInstance")


@dataclass(frozen=True)
class Regimen:
    sample_rows: int
    min_rows: int
    """The first fit waits for this many."""
    refit_growth: float
    """A refit is due once the time learned has grown by this share."""
    limits: Limits


class Normal(Generic[Fitted]):
    """The sample, what is fitted to it ever more rarely, and the calibration of the distances from that."""

    def __init__(
        self, regimen: Regimen, width: int, kind: type[Fitted], fit: Callable[[Floats], Fitted]
    ) -> None:
        """`kind` is a dataclass of arrays, and `fit` makes one from the sample, (rows, width)."""
        self._regimen, self._kind, self._fit = regimen, kind, fit
        self._stored_as = kind.__name__.lower()
        self.sample = Reservoir(regimen.sample_rows, width)
        self.calibration = Calibration(regimen.limits)
        self.fitted: Fitted | None = None
        self.learned_seconds = 0.0
        self._refit_at_seconds = FIRST_FIT_SECONDS

    def advance(self, seconds: float) -> None:
        """Counts a tick as learned, and refits if that is due."""
        self.learned_seconds += seconds
        if self.learned_seconds >= self._refit_at_seconds and len(self.sample) >= self._regimen.min_rows:
            self.fitted = self._fit(self.sample.rows)
            wait_seconds = min(self.learned_seconds * self._regimen.refit_growth, MAX_REFIT_SECONDS)
            self._refit_at_seconds = self.learned_seconds + wait_seconds

    def snapshot(self) -> Arrays:
        return {
            "seconds": np.array([self.learned_seconds, self._refit_at_seconds]),
            **snapshot_parts({"sample": self.sample, "calibration": self.calibration}),
            **nest(self._stored_as, asdict(self.fitted) if self.fitted else {}),
        }

    def restore(self, arrays: Arrays) -> None:
        self.learned_seconds, self._refit_at_seconds = arrays["seconds"].tolist()
        restore_parts({"sample": self.sample, "calibration": self.calibration}, arrays)
        fields = unnest(self._stored_as, arrays)
        self.fitted = self._kind(**fields) if fields else None
