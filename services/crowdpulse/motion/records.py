"""What the motion stage takes and gives."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdpulse.stage.interface import Arrays, Floats, Indices, Mask, unnest
from crowdpulse.v1.decision_pb2 import BLIND_CAUSE_SETTLING
from crowdpulse.video.sampling import Picture

PERSON_AREA_SQUARE_HEIGHTS = 0.3
"""The area that one walking person sets in motion, in squared body heights."""

FAST = 1.5
"""Times the usual speed."""
SCENERY_DISCOUNT = 0.85  # not all: it may be a packed lane

TOP_BODY_HEIGHTS = 1.0
SIDE_BODY_HEIGHTS = 0.4

MIN_MOVING_CELLS = 1.0
MIN_MOVING_PEOPLE = 0.3
"""Less motion than this is a flicker or a hand, not somebody moving."""


DIRECTIONS = 8
PLACES = (12, 16)
"""The rows and columns by which directions and excuses are kept."""


def direction_sector(vectors: Floats) -> Indices:
    """(n,), which of the 8 sectors of 45° each vector points into; 0 is to the right, 2 is down."""
    angle = np.arctan2(vectors[:, 1], vectors[:, 0])
    return np.rint(angle * (DIRECTIONS / (2 * np.pi))).astype(np.intp) % DIRECTIONS


@dataclass(frozen=True, slots=True)
class View:
    picture: Picture
    """At the preset's working size."""


@dataclass(frozen=True)
class Particles:
    """The cells of a regular grid over the picture that move, in reading order."""

    grid_rows: int
    grid_cols: int
    rows: Indices
    cols: Indices
    velocity: Floats
    """(n, 2), right and down, in cells per second."""

    @staticmethod
    def none(grid_rows: int, grid_cols: int) -> "Particles":
        nowhere = np.empty(0, np.intp)
        return Particles(grid_rows, grid_cols, nowhere, nowhere, np.empty((0, 2), np.float32))

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, keep: Mask) -> "Particles":
        velocity = self.velocity.compress(keep, 0)
        return Particles(self.grid_rows, self.grid_cols, self.rows[keep], self.cols[keep], velocity)

    def slowed(self, doubt: float) -> "Particles":
        """With so much taken off each speed, in cells per second. Any slower than that are left out."""
        sure = self.select(self.speed > doubt)
        return replace(sure, velocity=sure.velocity * (1 - np.float32(doubt) / sure.speed[:, None]))

    @property
    def grid_shape(self) -> tuple[int, int]:
        return self.grid_rows, self.grid_cols

    @cached_property
    def speed(self) -> Floats:
        """(n,), in cells per second."""
        return np.hypot(self.velocity[:, 0], self.velocity[:, 1])

    def spread(self, values: Floats) -> Floats:
        """Per-particle values (n, k) on the grid (rows, cols, k + 1). The last channel is 1 at each particle."""
        grid = np.zeros((self.grid_rows, self.grid_cols, values.shape[1] + 1), np.float32)
        grid[self.rows, self.cols, :-1] = values
        grid[self.rows, self.cols, -1] = 1
        return grid

    def mask(self) -> NDArray[np.uint8]:
        """(rows, cols), 1 at each particle."""
        grid = np.zeros(self.grid_shape, np.uint8)
        grid[self.rows, self.cols] = 1
        return grid


def place_bins(particles: Particles) -> tuple[Indices, Indices, Indices]:
    """Each particle's row and column among PLACES, and its direction."""
    rows = particles.rows * PLACES[0] // particles.grid_rows
    cols = particles.cols * PLACES[1] // particles.grid_cols
    return rows, cols, direction_sector(particles.velocity)


@dataclass(frozen=True)
class Motion:
    """The moving crowd at one tick, with what is known of the scene at each particle."""

    blind_cause: int
    """A crowdpulse.v1.BlindCause; 0 when the camera can see."""
    elapsed_seconds: float
    """Since the previous tick; 0 after a gap."""
    particles: Particles
    body_height: Floats
    """(n,), the height of a person at each particle, in cells."""
    usual_speed: Floats
    """(n,), the normal speed at each particle, in cells per second."""
    scaled: bool
    """False until the scene map has seen enough for the two above to be more than a guess."""
    body_height_by_row: Floats
    """(grid rows,), in cells: the scene map's line, for places where nothing moves."""
    travel: Floats
    """(n,), how far each particle has come of late, as the crow flies, in body heights."""
    scenery: Floats = field(default_factory=lambda: np.zeros(1, np.float32))
    """(n,), from 0 to 1: how surely each particle lies in a place that never stops moving."""
    excused: Mask = field(default_factory=lambda: np.zeros(1, np.bool_))
    """(n,), whether an operator has marked motion in this place and direction as normal."""
    settled: bool = False
    """Whether first learning is over, and has seen people walk. What is learned later may drift only so far from it."""
    view: int = 0
    """Changes when the camera is turned to another view."""
    span_seconds: float = 0.1
    """Between the two pictures that gave the particles: longer than a tick if a recorder repeats pictures."""

    @property
    def seen_seconds(self) -> float:
        """What this tick adds to the time watched. The moment that flow takes to settle is not a loss of sight."""
        return self.elapsed_seconds if self.blind_cause in (0, BLIND_CAUSE_SETTLING) else 0.0

    @cached_property
    def people(self) -> Floats:
        """(n,), how much of one person each particle is, so that near and far people count alike."""
        area = PERSON_AREA_SQUARE_HEIGHTS * self.body_height**2
        return np.asarray((1 - SCENERY_DISCOUNT * self.scenery) / area, np.float32)

    @cached_property
    def crowd(self) -> Floats:
        """(n,), as `people`, but scenery counts only while it is fast, so that trees dilute no crowd."""
        if not self.scenery.any():
            return self.people
        return self.people * (1 - self.scenery * (self.particles.speed < FAST * self.usual_speed))

    @cached_property
    def inside(self) -> Floats:
        """(n,), from 0 at the top and sides, where a swinging leg may be all that shows, to 1 where a body fits."""
        rows, cols = self.particles.rows, self.particles.cols
        from_side = np.minimum(cols + 1, self.particles.grid_cols - cols) / SIDE_BODY_HEIGHTS
        room = np.minimum((rows + 1) / TOP_BODY_HEIGHTS, from_side) / self.body_height
        return np.asarray(np.minimum(room, 1), np.float32)

    @cached_property
    def relative_velocity(self) -> Floats:
        """(n, 2), in multiples of the usual speed at each place."""
        return self.particles.velocity / self.usual_speed[:, None]

    @cached_property
    def moving(self) -> bool:
        """Whether somebody is, as against the shimmer of a noisy encoder, which goes nowhere."""
        if len(self.particles) == 0:
            return False
        return bool(self.people @ (self.travel * self.body_height >= MIN_MOVING_CELLS) >= MIN_MOVING_PEOPLE)


@dataclass(frozen=True, slots=True)
class Observation:
    """The motion, and what else the methods need."""

    motion: Motion
    arrays: Arrays
    """Nested by method as it leaves the motion stage; an extractor or a scorer gets only its own."""

    def of(self, method: str) -> "Observation":
        return Observation(self.motion, unnest(method, self.arrays)) if self.arrays else self
