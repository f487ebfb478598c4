"""What the particles on a person's upper body say of their track."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.motion.records import Motion
from crowdpulse.motion.tracking.blocks import Points, Stencil, lattice
from crowdpulse.stage.interface import Floats, Indices

COLS_HEIGHTS = np.array([-0.18, -0.09, 0.0, 0.09, 0.18])
ROWS_HEIGHTS = np.array([-0.22, 0.0, 0.12, 0.24, 0.36])
"""From the middle of the head. The first row is above it, and should be empty."""
SPOTS = lattice(COLS_HEIGHTS, ROWS_HEIGHTS)
UPPER_BODY = Stencil(SPOTS)
_ABOVE, _HEAD = SPOTS.imag < 0, SPOTS.imag == 0
_BODY = ~_ABOVE & (np.abs(SPOTS.real) < 0.1)

BODY = (_BODY / _BODY.sum()).astype(np.float32)
RISE_HEIGHTS = 0.2
OFF_CENTRE = (
    SPOTS.real * ~_ABOVE / _BODY.sum() * 2 + 1j * RISE_HEIGHTS * (BODY - (1.0 * _ABOVE + _HEAD) / 4)
).astype(np.complex64)
"""Sideways towards the body's middle; up while there is motion overhead, and down while the head has none."""

AGREEMENT = 0.45
"""A particle counts for half if its velocity is off by this share of the track's speed, or of the usual one."""
PRIOR_SHARE = 1e-4  # the weight of what a track knew, which decides only where nothing moves


@dataclass(frozen=True, slots=True)
class Support:
    share: Floats
    """How much of the upper body moves as the track does, from 0 to 1."""
    velocity: Points
    usual_speed: Floats
    off_centre: Points
    """Where the head seems to be, from where the track has it."""


class Field:
    """One tick's particles in pixels, to be looked up by position."""

    def __init__(self, motion: Motion, cell_pixels: int) -> None:
        particles = motion.particles
        self.motion, self.cell_pixels = motion, cell_pixels
        # Number 0 stands for no particle, and fills a border that catches points outside the picture.
        self._numbers = np.zeros((particles.grid_rows + 2, particles.grid_cols + 2), np.intp)
        self._numbers[1:, 1:][particles.rows, particles.cols] = np.arange(1, len(particles) + 1)
        # A number's velocity and usual speed lie side by side, so that one look-up gives both.
        values = np.zeros((len(particles) + 1, 4), np.float32)
        values[1:, :2], values[1:, 2] = particles.velocity, motion.usual_speed
        values *= cell_pixels
        self._values = values.view(np.complex64)
        self.velocity, self.usual_speed = self._values[1:, 0], values[1:, 2]
        """Of each particle."""

    def numbers_at(self, points: Points) -> Indices:
        cells = (points.view(np.float32) * (1 / self.cell_pixels) + 1).astype(np.intp)
        where = np.ravel_multi_index((cells[..., 1::2], cells[..., ::2]), self._numbers.shape, mode="clip")
        return self._numbers.take(where)

    def height_at(self, ys: Floats) -> Floats:
        """Of a person whose middle is at each y."""
        rows = (ys * (1 / self.cell_pixels)).astype(np.intp)
        return self.motion.body_height_by_row.take(rows, mode="clip") * self.cell_pixels

    def support(self, heads: Points, height: Floats, velocity: Points, usual_speed: Floats) -> Support:
        """Where nothing moves, the velocity and the usual speed stay as given."""
        numbers = self.numbers_at(UPPER_BODY.place(heads, height))
        found = self._values.take(numbers, axis=0)
        tolerance = AGREEMENT * np.maximum(np.abs(velocity), usual_speed)
        off = np.abs(found[..., 0] - velocity[:, None]) / tolerance[:, None]
        off *= off
        weight = (numbers > 0) / (1 + off * off)
        share = weight.dot(BODY)
        sums = np.vecdot((weight * BODY)[:, None], found.mT).T
        given = np.array([velocity, usual_speed], np.complex64)
        means = (sums + PRIOR_SHARE * given) / (share + PRIOR_SHARE)
        return Support(share, means[0], means[1].real, weight.dot(OFF_CENTRE) * height)
