"""Histograms of oriented social force (Yen and Wang, 2013)."""

from collections import deque
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from crowdpulse.motion.records import DIRECTIONS, Motion, Observation, Particles, direction_sector
from crowdpulse.stage.interface import Arrays, Floats, Indices, StageSettings
from crowdpulse.stage.presets import DEFAULT, PAPER

HOSF_VERSION = 1
DESCRIPTOR_LENGTH = 8 * DIRECTIONS
PARTICLE_DIAMETER_CELLS = 1.0


@dataclass(frozen=True)
class HosfSettings:
    """Sizes are in particles, and spans in ticks."""

    force_radius: int
    """The paper's k and l: a particle feels neighbours this far away."""
    half_side: int
    """The paper's m: the side of a sub-cuboid."""
    half_ticks: int
    """The duration of a sub-cuboid."""
    centred: bool
    """Centring the cuboid in time delays the result by `half_ticks`; otherwise it trails its particle."""
    stride: int
    """Descriptors are taken at every this-many-th particle across and down."""
    unit_length: bool
    """Scaling descriptors to unit length throws speed away."""
    calm_particles: int
    """The mean z is padded with this many zeros, so that a few odd particles in an empty scene count for little."""
    max_z: float
    """Bounds what a few wild particles can add to the mean."""
    majority_ticks: int
    """The paper's 2r + 1. Live, the majority is known half of this late."""
    fixed_threshold: float | None
    """None learns the threshold from the camera's normal footage."""


SETTINGS = {
    DEFAULT.name: HosfSettings(
        force_radius=2,
        half_side=3,
        half_ticks=1,
        centred=False,
        stride=2,
        unit_length=False,
        calm_particles=30,
        max_z=5.0,
        majority_ticks=3,
        fixed_threshold=None,
    ),
    # The paper's particle frame is three video frames, so its m = 2 and r = 2 are 6 and 15 ticks.
    PAPER.name: HosfSettings(
        force_radius=3,
        half_side=2,
        half_ticks=6,
        centred=True,
        stride=1,
        unit_length=True,
        calm_particles=0,
        max_z=np.inf,
        majority_ticks=15,
        fixed_threshold=1.3,
    ),
}


@dataclass(frozen=True, slots=True)
class Descriptors:
    rows: Indices
    cols: Indices
    values: Floats
    """(n, 64): 2 spans of time × 4 quadrants × 8 directions."""


NO_DESCRIPTORS = Descriptors(
    np.empty(0, np.intp), np.empty(0, np.intp), np.empty((0, DESCRIPTOR_LENGTH), np.float32)
)


def force_kernel(radius_cells: int) -> Floats:
    """The paper's weight exp(−(r − d) / b) of a neighbour at distance r, scaled to sum to 1."""
    offsets = np.arange(-radius_cells, radius_cells + 1)
    distance = np.hypot(*np.meshgrid(offsets, offsets))
    kernel = np.exp(-(distance - PARTICLE_DIAMETER_CELLS) / distance.max())
    return np.asarray(kernel / kernel.sum(), np.float32)


def social_force(particles: Particles, velocity: Floats, kernel: Floats) -> Floats:
    """Pull of each particle's active neighbours, (n, 2), in the velocity's units.

    The paper's sum over neighbours of w * (v_j - v_i), as K*(a v) - v (K*a).
    """
    pulled = cv2.filter2D(particles.spread(velocity), -1, kernel, borderType=cv2.BORDER_CONSTANT)
    near = pulled.reshape(-1, 3).take(particles.rows * particles.grid_cols + particles.cols, axis=0)
    return np.asarray(near[:, :2] - velocity * near[:, 2:], np.float32)


class Quadrants:
    """Sums the force by direction in the four boxes that meet at a particle.

    It works on the grid flattened, with a margin of one box all round. A box's rows are summed as the votes
    are cast, and added up only where a descriptor is taken.
    """

    def __init__(self, grid_shape: tuple[int, int], side: int) -> None:
        self._width = grid_shape[1] + 2 * side
        self._length = (grid_shape[0] + 2 * side) * self._width
        self._side, self._first = side, side * self._width + side
        corners = np.array([0, 1, self._width, self._width + 1]) * side
        self._offsets: Indices = np.add.outer(np.arange(side) * self._width, corners)[..., None]

    def votes(self, particles: Particles, force: Floats) -> Floats:
        """(cells, 8), the force in each direction, summed over the `side` cells that start at each."""
        votes = np.zeros(self._length * DIRECTIONS, np.float32)
        cells = particles.rows * self._width + particles.cols
        bins, strength = cells * DIRECTIONS + direction_sector(force), np.hypot(force[:, 0], force[:, 1])
        for back in range(self._side):
            np.add.at(votes[(self._first - back) * DIRECTIONS :], bins, strength)
        return votes.reshape(-1, DIRECTIONS)

    def around(self, rows: Indices, cols: Indices) -> Indices:
        """(side, 4, n), the cell at which each row of each box starts."""
        return self._offsets + (rows * self._width + cols)


_quadrants = lru_cache(maxsize=16)(Quadrants)


class HosfExtractor:
    def __init__(self, settings: StageSettings) -> None:
        self._settings = SETTINGS[settings.preset]
        self._kernel = force_kernel(self._settings.force_radius)
        self._recent: deque[tuple[Particles, Floats | None]] = deque(maxlen=2 * self._settings.half_ticks)
        """Each tick's particles, and their votes if there are any."""

    def extract(self, observation: Observation) -> Arrays:
        """Nothing while there is no particle to describe."""
        settings, motion = self._settings, observation.motion
        latest = motion.particles, self._votes(motion) if len(motion.particles) else None
        self._recent.extend([latest] * (1 if self._recent else 2 * settings.half_ticks))
        anchors = self._recent[settings.half_ticks if settings.centred else -1][0]
        if not len(anchors):
            return {}
        (sampled,) = (anchors.rows % settings.stride + anchors.cols % settings.stride == 0).nonzero()
        rows, cols = anchors.rows[sampled], anchors.cols[sampled]
        values = self._histograms(_quadrants(anchors.grid_shape, settings.half_side).around(rows, cols))
        if settings.unit_length:
            values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
        return {"rows": rows, "cols": cols, "values": values}

    def _votes(self, motion: Motion) -> Floats:
        particles, settings = motion.particles, self._settings
        # Not over the usual speed, which changes so much in the first seconds that it would outdate the codebook.
        velocity = particles.velocity / (1 if settings.unit_length else motion.body_height[:, None])
        force = social_force(particles, velocity, self._kernel)
        return _quadrants(particles.grid_shape, settings.half_side).votes(particles, force)

    def _histograms(self, boxes: Indices) -> Floats:
        _, quadrants, count = boxes.shape
        values = np.zeros((2, quadrants, count, DIRECTIONS), np.float32)
        for tick, (_, votes) in enumerate(self._recent):
            if votes is not None:
                values[tick // self._settings.half_ticks] += votes.take(boxes, axis=0).sum(axis=0)
        return values.transpose(2, 0, 1, 3).reshape(count, DESCRIPTOR_LENGTH)
