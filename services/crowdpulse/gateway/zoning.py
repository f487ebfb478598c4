"""Checks a stream's zones, and applies them to findings."""

import reprlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdpulse.errors import InputError
from crowdpulse.scoring.interface import Finding
from crowdpulse.stage.interface import Floats
from crowdpulse.stage.zones import Zone, covered, muting
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.zones import MASK_SHAPE, MAX_CORNERS, MAX_NAME_LENGTH, MAX_ZONES, hide_everything

MUTED_SHARE = 0.5  # of a region, lying in zones that switch its kind off
NAMED_SHARE = 0.2  # of a region or of a zone, lying in the other


def read_zones(messages: Sequence[pb.Zone]) -> tuple[Zone, ...]:
    if len(messages) > MAX_ZONES:
        raise InputError(f"A stream has {len(messages)} zones. Give at most {MAX_ZONES}.")
    zones = tuple(_read_zone(message, number) for number, message in enumerate(messages, 1))
    names = [zone.name for zone in zones if not zone.ignored]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"Two zones are called {reprlib.repr(min(repeated))}. Give each its own name.")
    if hide_everything(zone.polygon for zone in zones if zone.ignored):
        raise InputError("The ignore zones cover the whole picture, so nothing could be judged. Shrink them.")
    return zones


def _read_zone(message: pb.Zone, number: int) -> Zone:
    label = f"Zone {reprlib.repr(message.name) if message.name else number}"
    if not (message.name or message.ignored) or len(message.name) > MAX_NAME_LENGTH:
        raise InputError(f"{label} needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    if not 3 <= len(message.polygon) <= MAX_CORNERS:
        raise InputError(f"{label} has {len(message.polygon)} corners. Give 3 to {MAX_CORNERS}.")
    polygon = tuple((corner.x, corner.y) for corner in message.polygon)
    if not all(0 <= value <= 1 for corner in polygon for value in corner):
        raise InputError(f"{label} has a corner outside the picture. Give fractions from 0 to 1, not pixels.")
    return Zone(message.name, polygon, message.ignored, tuple(message.muted_kinds))


def unmuted(finding: Finding, zones: tuple[Zone, ...]) -> Finding:
    """The finding without its regions that lie where its kind is switched off, and as strange as the rest."""
    off = muting(zones, finding.kind)
    if not off or len(finding.regions) == 0:
        return finding
    mask = covered(off, MASK_SHAPE)
    kept = finding.regions[[mask[_window(region)].mean() < MUTED_SHARE for region in finding.regions]]
    if len(kept) == 0:
        return Finding(notes=finding.notes)
    return replace(finding, score=finding.score * float(kept[0, 4] / finding.regions[0, 4]), regions=kept)


def names_under(regions: Floats, zones: tuple[Zone, ...]) -> list[str]:
    """The named zones in which the regions lie."""
    masks = {zone.name: covered((zone,), MASK_SHAPE) for zone in zones if not zone.ignored}
    windows = [_window(region) for region in regions]
    return [
        name
        for name, mask in masks.items()
        if any(mask[window].sum() > NAMED_SHARE * min(mask[window].size, mask.sum()) for window in windows)
    ]


def _window(region: Floats) -> tuple[slice, slice]:
    left, top, width, height = region[:4] * np.tile(MASK_SHAPE[::-1], 2)
    return slice(int(top), int(np.ceil(top + height))), slice(int(left), int(np.ceil(left + width)))
