"""Finds the heads of people who move and have no track yet."""

import numpy as np

from crowdpulse.motion.change import Pair
from crowdpulse.motion.tracking.blocks import Points, Search, Stencil, lattice, sample
from crowdpulse.motion.tracking.records import TRACK, State
from crowdpulse.motion.tracking.support import Field
from crowdpulse.stage.interface import Floats, Mask

HEAD_BELOW_TOP_HEIGHTS = 0.1
MIN_SEED_SHARE = 0.45  # less of an upper body than this is a limb or a flag
HIPS, SIDES = lattice([-0.1, 0, 0.1], [0.52]), lattice([-0.33, 0.33], [0.1, 0.25])
HIPS_AND_SIDES = Stencil(np.concatenate([HIPS, SIDES]))
POSTURE_VOTES = np.array([len(SIDES) + 1] * len(HIPS) + [-1] * len(SIDES))  # one hip outvotes all the sides

CLAIM = Stencil(np.array([0, -0.2 - 0.25j, 0.2 + 0.9j], np.complex64))
"""The head, and the corners of the box that is its body, in body heights."""
SAME_PERSON = 1.0
"""Velocities that differ by less than this many times their speed, or the usual one, may be one person's."""

SLIDE_PITCH_HEIGHTS = 0.05
SLIDE = Search(range(-1, 2), range(-4, 4), radius=2)
HEAD_RESPONSE = np.zeros((len(SLIDE.shifts), len(SLIDE.window.spots)), np.float32)
"""For each shift: change within a head-sized box, less the change just above it."""
np.put_along_axis(HEAD_RESPONSE, SLIDE.cuts, np.where(SLIDE.block.spots.imag < -2, -1, 1), axis=1)


class Claims:
    """Which cells belong to whom, so that no step compares every person with every other."""

    def __init__(self, field: Field) -> None:
        particles = field.motion.particles
        self._field = field
        self._velocity = np.full(particles.grid_shape, np.inf, np.complex64)
        self._last_cells = np.array([particles.grid_cols - 1, particles.grid_rows - 1] * len(CLAIM.spots))

    def stake(self, tracks: State) -> Mask:
        """Gives each person in turn their body's cells. False for one whose head is on an earlier body like theirs."""
        velocity = tracks["average"]
        cells = CLAIM.place(tracks["head"], tracks["height"]).view(np.float32) / self._field.cell_pixels
        cells = np.minimum(np.maximum(cells.astype(np.intp), 0), self._last_cells)
        claimed, own = self._velocity, []
        for (x, y, left, top, right, bottom), moving, tolerance in zip(
            cells.tolist(),
            velocity.tolist(),
            _tolerance(velocity, tracks["usual_speed"]).tolist(),
            strict=True,
        ):
            own.append(abs(claimed.item(y, x) - moving) > tolerance)
            if own[-1]:
                claimed[top : bottom + 1, left : right + 1] = moving
        return np.array(own, np.bool_)

    def unclaimed(self) -> Mask:
        """For each particle, whether no track accounts for it."""
        field, particles = self._field, self._field.motion.particles
        off = np.abs(self._velocity[particles.rows, particles.cols] - field.velocity)
        return np.asarray(off > _tolerance(field.velocity, field.usual_speed))


def _tolerance(velocity: Points, usual_speed: Floats) -> Floats:
    return np.asarray(SAME_PERSON * np.maximum(np.abs(velocity), usual_speed), np.float32)


def find_heads(pair: Pair, field: Field, claims: Claims) -> State:
    """A track, as yet without an id, at the top of each moving blob that is nobody's."""
    particles = field.motion.particles
    free = claims.unclaimed().nonzero()[0]
    # The grid is flattened, with an empty row above it and its last row again below it.
    width = particles.grid_cols
    above = (particles.rows * width + particles.cols)[free]
    is_free = np.zeros((particles.grid_rows + 2) * width, np.bool_)
    is_free[width:][above] = True
    is_free[-width:] = is_free[-2 * width : -width]
    tops = free[is_free[2 * width :][above] > is_free[above]]
    if not len(tops):
        return np.zeros(0, TRACK)
    height = field.motion.body_height[tops] * field.cell_pixels
    corners = (particles.cols[tops] + 0.5 + 1j * particles.rows[tops]).astype(np.complex64)
    seeds = corners * field.cell_pixels + 1j * HEAD_BELOW_TOP_HEIGHTS * height
    support = field.support(seeds, height, field.velocity[tops], field.usual_speed[tops])
    found = np.zeros(len(tops), TRACK)
    found["head"], found["height"] = seeds + support.off_centre.real, height
    found["average"], found["usual_speed"] = support.velocity, support.usual_speed
    found = found.compress((support.share >= MIN_SEED_SHARE) & (posture(field, seeds, height) >= 0))
    if len(found) and len(found := found.compress(claims.stake(found))):
        found["head"] = slide_to_heads(pair, found["head"], found["height"])
    return found


def posture(field: Field, heads: Points, height: Floats) -> Floats:
    """1 where a body's hips move; −1 where they do not and the blob reaches far to one side, as a shadow does."""
    moving = field.numbers_at(HIPS_AND_SIDES.place(heads, height)) > 0
    return np.asarray(np.sign(moving.dot(POSTURE_VOTES)), np.float32)


def slide_to_heads(pair: Pair, seeds: Points, height: Floats) -> Points:
    """The neighbourhood search: the place near each seed where a head-sized box responds best."""
    pitch = height * SLIDE_PITCH_HEIGHTS
    response = sample(pair.change.difference, SLIDE.window.place(seeds, pitch)).dot(HEAD_RESPONSE.T)
    return np.asarray(seeds + SLIDE.shifts[response.argmax(axis=1)] * pitch, np.complex64)
