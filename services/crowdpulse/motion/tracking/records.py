"""What the tracker holds, and what it gives the feature stage."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crowdpulse.stage.interface import Arrays, Floats, Indices, Mask

TRACK = np.dtype(
    [
        ("head", np.complex64),
        ("height", np.float32),
        ("average", np.complex64),
        ("usual_speed", np.float32),
        ("id", np.int64),
        ("step", np.complex64),
        ("coasted_seconds", np.float32),
        ("unseen_seconds", np.float32),
        ("upright", np.float32),
    ],
    align=True,
)
"""In pixels and seconds. `step` is the last displacement, `average` the moving average of velocity, and
`upright` how many more times the track has looked like a person than like a shadow."""
State = NDArray[np.void]


def joined(older: State, younger: State) -> State:
    """As bytes, because NumPy would compare and copy the fields one by one."""
    return np.frombuffer(bytearray(older.tobytes() + younger.tobytes()), TRACK)


@dataclass(frozen=True)
class Tracks:
    """One row for each track, by rising id."""

    track_ids: Indices
    track_heads: Floats
    """(n, 2), x and y, as fractions of the picture."""
    step_pixels: Floats
    """(n, 2), since the last new picture."""
    usual_pixels_per_second: Floats
    in_sight: Mask
    span_seconds: float
    """Of the steps; 0 if the picture repeats."""

    def to_arrays(self) -> Arrays:
        return vars(self) | {"span_seconds": np.array([self.span_seconds])}

    @staticmethod
    def from_arrays(arrays: Arrays) -> "Tracks":
        return Tracks(**{**arrays, "span_seconds": arrays["span_seconds"].item()}) if arrays else NO_TRACKS


_NO_PAIRS = np.empty((0, 2), np.float32)
NO_TRACKS = Tracks(np.empty(0, np.intp), _NO_PAIRS, _NO_PAIRS, _NO_PAIRS[:, 0], np.empty(0, np.bool_), 0.0)
