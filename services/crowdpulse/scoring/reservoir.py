"""A sample of fixed size from a stream of any length."""

import numpy as np

from crowdpulse.stage.interface import Arrays, Floats


class Reservoir:
    """Every row ever added has the same chance of being held, so the morning is not forgotten by night."""

    def __init__(self, capacity: int, width: int) -> None:
        self._rows = np.zeros((capacity, width), np.float16)
        self._added = 0
        self._random = np.random.default_rng(0)

    @property
    def rows(self) -> Floats:
        return self._rows[: self._added].astype(np.float32)

    def __len__(self) -> int:
        return min(self._added, len(self._rows))

    def add(self, rows: Floats) -> None:
        numbers = np.arange(self._added, self._added + len(rows))
        drawn = (self._random.random(len(rows)) * (numbers + 1)).astype(np.intp)
        slots = np.where(numbers < len(self._rows), numbers, drawn)
        (held,) = (slots < len(self._rows)).nonzero()
        self._rows[slots[held]] = rows.take(held, axis=0)
        self._added += len(rows)

    def snapshot(self) -> Arrays:
        return {"rows": self._rows[: self._added].copy(), "added": np.array([self._added])}

    def restore(self, arrays: Arrays) -> None:
        self._rows[: len(arrays["rows"])] = arrays["rows"]
        self._added = arrays["added"].item()
        # One number is drawn for each row, so a restored reservoir goes on as the original would.
        self._random = np.random.Generator(np.random.PCG64(0).advance(self._added))
