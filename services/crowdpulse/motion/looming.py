"""Follows someone who passes close to the lens, and so looks far larger and faster than the scene map expects."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from crowdpulse.motion.change import Change, Pair
from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats, Mask

FAST = 1.8  # times the usual speed: whatever is slower needs no explaining
MIN_FAST_PARTICLES = 10
MIN_SHARE_OF_FAST = 0.6
"""Of all that is fast. When a crowd runs, others are fast too."""
NEAR_GROUND_FROM = 0.85
"""Whoever is near the lens stands below this share of the picture's height."""
MIN_TIMES_TALLER = 1.5
MIN_TIMES_TALLER_IF_CUT = 1.2
"""If the picture's lower edge cuts it off."""
HEIGHT_OVER_WIDTH = 2.5
MAX_OVER_SEEN = 2.0
MIN_ASPECT = 0.75  # a crowd that crosses the picture is wider than this
MAX_WIDTH_SHARE = (0.5, 0.35)
"""Of the picture; less if the blob reaches from top to bottom, as a dense crowd's does."""
MIN_SIDEWAYS = 0.65
"""The share of its speed that is one sideways motion. A column of people is tall too, but moves along itself."""
ENTRY_SHARE = 0.15  # of the picture's width, at each side
MEMORY_SECONDS = 0.85  # its outline breaks up as it passes others, or something of its own shade
MARGIN_CELLS = 3
JOIN = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, slots=True)
class _Body:
    """In cells."""

    left: float
    right: float
    top: int
    grounded: bool
    """Whether its own fast motion, and not only its outline, reaches the near ground."""
    height: float
    across_per_second: float

    def after(self, seconds: float) -> "_Body":
        step = self.across_per_second * seconds
        return replace(self, left=self.left + step, right=self.right + step)

    def overlaps(self, other: "_Body") -> bool:
        return self.left < other.right and other.left < self.right

    def enters(self, grid_cols: int) -> bool:
        behind = self.left if self.across_per_second > 0 else grid_cols - self.right
        return self.grounded and behind < ENTRY_SHARE * grid_cols


class Looming:
    """Such a body comes in from the side, already tall. Runners who bunch into a tall blob do so in mid-picture."""

    def __init__(self) -> None:
        self._body: _Body | None = None
        self._unseen_seconds = 0.0

    def age(self, elapsed_seconds: float) -> None:
        self._unseen_seconds += elapsed_seconds
        if self._unseen_seconds > MEMORY_SECONDS:
            self._body = None

    def watch(
        self, particles: Particles, usual_speed: Floats, pair: Pair, body_height_by_row: Floats
    ) -> None:
        seen = _tall_crosser(particles, particles.speed > FAST * usual_speed, pair.change, body_height_by_row)
        self._body = self._body and self._body.after(pair.span_seconds)
        if seen and (seen.overlaps(self._body) if self._body else seen.enters(particles.grid_cols)):
            self._body, self._unseen_seconds = seen, 0.0

    def magnification(self, particles: Particles, body_height_by_row: Floats) -> Floats | None:
        """(n,), how many times larger than the map expects the body around each particle is; None if none is."""
        if (body := self._body) is None:
            return None
        within = (particles.cols >= body.left) & (particles.cols < body.right) & (particles.rows >= body.top)
        times = within * np.float32(body.height) / body_height_by_row[particles.rows]
        return np.asarray(np.maximum(times, 1), np.float32)


def _tall_crosser(
    particles: Particles, fast: Mask, change: Change, body_height_by_row: Floats
) -> _Body | None:
    """The blob that holds most of what is fast, if it is tall and upright, and crosses the near ground as one."""
    if np.count_nonzero(fast) < MIN_FAST_PARTICLES:
        return None
    # Without the walkers, or a cyclist who passes among them would seem as tall as they all are together.
    runners, walkers = particles.select(fast), particles.select(~fast)
    outline = change.cells & (cv2.dilate(walkers.mask(), JOIN) == 0)
    outline[runners.rows, runners.cols] = True
    blobs = cv2.morphologyEx(outline.view(np.uint8), cv2.MORPH_CLOSE, JOIN)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(blobs)
    blob = labels[runners.rows, runners.cols].astype(np.intp)
    own = runners.select(blob == (most := np.bincount(blob).argmax()))
    left, top, width, height, _ = stats[most].tolist()
    cut = top + height == len(blobs)
    expected = body_height_by_row[top + height // 2]
    if (
        len(own) < MIN_SHARE_OF_FAST * len(runners)
        or width > MAX_WIDTH_SHARE[cut and top == 0] * particles.grid_cols
        or top + height < NEAR_GROUND_FROM * len(blobs)
        or height < max((MIN_TIMES_TALLER_IF_CUT if cut else MIN_TIMES_TALLER) * expected, MIN_ASPECT * width)
        or abs(across := float(own.velocity[:, 0].mean())) < MIN_SIDEWAYS * own.speed.mean()
    ):
        return None
    grounded = bool(own.rows[-1] + 1 >= NEAR_GROUND_FROM * len(blobs))
    whole_height = min(max(HEIGHT_OVER_WIDTH * width * cut, height), MAX_OVER_SEEN * height)
    return _Body(
        left - MARGIN_CELLS, left + width + MARGIN_CELLS, top - MARGIN_CELLS, grounded, whole_height, across
    )
