"""What all the particles share of their motion: a shift, a zoom and a turn."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from crowdpulse.motion.records import Particles
from crowdpulse.stage.interface import Floats

MIN_MOVING_SHARE = 0.1  # of the cells: fewer are a few people, whose mean says nothing of the camera
ZOOM = 2  # its place in a velocity


@dataclass(frozen=True, slots=True)
class CommonMotion:
    velocity: Floats
    """(4,), in cells per second: right, down, and zoom and turn at a corner."""
    spread: float
    """The median speed that it leaves."""
    count: float
    """Of the particles."""

    @staticmethod
    def of(particles: Particles) -> "CommonMotion | None":
        """By least squares. None unless a crowd moves."""
        if len(particles) < MIN_MOVING_SHARE * particles.grid_rows * particles.grid_cols:
            return None
        places, moves = _places(particles), np.ascontiguousarray(particles.velocity).view(np.complex64)[:, 0]
        centred = places - places.mean()
        twist = np.vdot(centred, moves) / np.vdot(centred, centred)
        shift = moves.mean() - twist * places.mean()
        spread = float(np.median(np.abs(moves - shift - twist * places)))
        velocity = np.array([shift.real, shift.imag, twist.real, twist.imag], np.float32)
        return CommonMotion(velocity, spread, len(particles))


def without_shake(particles: Particles, velocity: Floats) -> Particles:
    """Less the shift and turn of a common velocity. Shake does not zoom; an implosion does."""
    right, down, _, turn = velocity.tolist()
    own = complex(right, down) + 1j * turn * _places(particles)
    return replace(particles, velocity=particles.velocity - np.column_stack([own.real, own.imag]))


def _places(particles: Particles) -> NDArray[np.complex64]:
    """(n,), from the middle of the picture, in distances to a corner."""
    middle = complex(particles.grid_cols, particles.grid_rows) / 2
    return np.asarray((particles.cols + 1j * particles.rows - middle) / abs(middle), np.complex64)
