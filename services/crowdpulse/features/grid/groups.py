"""Splits the motion into groups that have clear or nearly clear ground between them."""

from collections.abc import Iterator

import numpy as np

from crowdpulse.features.grid.points import HEIGHT, PEOPLE
from crowdpulse.motion.records import MIN_MOVING_PEOPLE
from crowdpulse.stage.interface import Floats

MAX_GROUPS = 6
GAP_BODY_HEIGHTS = 0.8
GROUP_PEOPLE = 2.5
# On a new camera the height of people can be overestimated threefold, so each has a stand-in that needs no height.
GAP_CELLS = 4.5
GROUP_SHARE = 0.12  # of all the motion

THIN_OVER_CLEAR = 2.0  # a gap with stragglers in it must be this much wider
STRAGGLER_SHARE = 0.04  # of the points
EDGE_SHARE = 1 / 6  # of the points, at each end

ACROSS = np.array([[1, 0], [0, 1], [0.5**0.5, 0.5**0.5], [0.5**0.5, -(0.5**0.5)]], np.float32)
"""A gap may run upright, level or along either diagonal."""

Cuts = tuple[int, Floats]
"""A row of ACROSS, and the places along it."""


def find_groups(cloud: Floats) -> list[Floats]:
    """Their clouds, largest first. A gap must run right through, so a thin ring of people stays one group."""
    people = float(cloud[PEOPLE].sum())
    fewest_people = min(GROUP_PEOPLE, max(GROUP_SHARE * people, MIN_MOVING_PEOPLE))
    groups = sorted(_split(cloud, people, fewest_people), key=lambda group: -group[0])
    return [group for _, group in groups[:MAX_GROUPS]]


def _split(cloud: Floats, people: float, fewest_people: float) -> Iterator[tuple[float, Floats]]:
    """Each group's count of people, and its cloud."""
    if people < 2 * fewest_people:
        yield people, cloud
        return
    along = ACROSS @ cloud[:HEIGHT]
    ordered = np.sort(along)
    gap_cells = min(GAP_BODY_HEIGHTS * float(cloud[HEIGHT].sum()) / cloud.shape[1], GAP_CELLS)
    if not (cuts := _clear_cuts(ordered, gap_cells) or _thin_cut(ordered, THIN_OVER_CLEAR * gap_cells)):
        yield people, cloud
        return
    axis, places = cuts
    parts = places.searchsorted(along[axis])
    for part, part_people in enumerate(np.bincount(parts, cloud[PEOPLE]).tolist()):
        if part_people >= fewest_people:
            yield from _split(cloud.compress(parts == part, axis=1), part_people, fewest_people)


def _clear_cuts(ordered: Floats, gap_cells: float) -> Cuts | None:
    """Every gap on the axis that has the widest, from the points' places along each axis, (axes, n)."""
    gaps = ordered[:, 1:] - ordered[:, :-1]
    if not gaps.size or gaps.flat[widest := gaps.argmax()] <= gap_cells:
        return None
    axis = int(widest) // gaps.shape[1]
    return axis, ordered[axis, :-1][gaps[axis] > gap_cells]


def _thin_cut(ordered: Floats, strip_cells: float) -> Cuts | None:
    """The middle of a wide strip with only stragglers in it. Every crowd thins at its edges, so those are left out."""
    count = ordered.shape[1]
    edge, stragglers = int(EDGE_SHARE * count), 1 + int(STRAGGLER_SHARE * count)
    inner = ordered[:, edge : count - edge]
    strips = inner[:, stragglers:] - inner[:, :-stragglers]
    if not strips.size or strips.flat[widest := strips.argmax()] <= strip_cells:
        return None
    axis, first = divmod(int(widest), strips.shape[1])
    return axis, inner[axis, first : first + 1] + strips[axis, first] / 2
