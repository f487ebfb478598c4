"""Parts of a picture that the user has marked."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from crowdpulse.video.zones import mask_of


@dataclass(frozen=True, slots=True)
class Zone:
    name: str
    polygon: tuple[tuple[float, float], ...]
    """Corners as (x, y), in fractions of the picture."""
    ignored: bool = False
    """Nothing in it is seen at all."""
    muted_kinds: tuple[int, ...] = ()
    """The kinds of event (crowdpulse.v1.Kind) that it never raises."""


@lru_cache(1024)
def covered(zones: tuple[Zone, ...], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """A mask of this (rows, cols) that is true inside any of the zones. It is shared: do not change it."""
    return mask_of((zone.polygon for zone in zones), shape)


def muting(zones: tuple[Zone, ...], kind: int) -> tuple[Zone, ...]:
    return tuple(zone for zone in zones if kind in zone.muted_kinds)
