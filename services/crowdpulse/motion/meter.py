"""Reads each picture: the people's motion since the last, or why the camera cannot see it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from crowdpulse.motion.cadence import Cadence
from crowdpulse.motion.change import Pair
from crowdpulse.motion.following import Follower
from crowdpulse.motion.freezing import FROZEN_IN_MOTION_SECONDS, FreezeWatch
from crowdpulse.motion.lens import Exposure, LensWatch
from crowdpulse.motion.look import Look
from crowdpulse.motion.pairing import Pairing
from crowdpulse.motion.records import MIN_MOVING_CELLS, Particles
from crowdpulse.motion.steadying import Steadier, align
from crowdpulse.motion.sweeping import SweepWatch
from crowdpulse.stage.interface import Floats, Tick
from crowdpulse.stage.presets import Preset
from crowdpulse.stage.zones import Zone
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.sampling import Picture

MAX_GAP_SECONDS = 0.6  # further apart than this, people cannot be matched between pictures
SLOWEST_CAMERA_SECONDS = 0.25
REPEAT_LEVELS = 1
"""A picture in which no cell changes by more than this is a repeat of the last."""
UPHEAVAL_LEVELS = 6.0


@dataclass(frozen=True, slots=True)
class Reading:
    blind_cause: int
    particles: Particles
    travel_cells: Floats
    pair: Pair | None = None
    """None if the picture is not a new one."""
    span_seconds: float = 0.0
    """Of the latest pair."""

    def blinded(self, cause: int) -> "Reading":
        nothing = Particles.none(*self.particles.grid_shape)
        return Reading(cause, nothing, self.travel_cells[:0])


@dataclass(frozen=True, slots=True)
class _Seen:
    tick: Tick
    look: Look
    contrast_levels: float


class MotionMeter:
    def __init__(
        self, preset: Preset, picture_shape: tuple[int, int], ignored: tuple[Zone, ...] = ()
    ) -> None:
        self._cell_pixels = preset.particle_pixels
        self.grid_shape = (picture_shape[0] // self._cell_pixels, picture_shape[1] // self._cell_pixels)
        self.lens = LensWatch()
        self._freeze = FreezeWatch()
        self._steadier = Steadier(self.grid_shape)
        self._sweep = SweepWatch(picture_shape)
        self._cadence = Cadence()
        self._pairing = Pairing(self._cell_pixels, ignored)
        self._follower = Follower(preset, self.grid_shape)
        self._stir_levels = 0.0
        self._previous: _Seen | None = None
        self._reading = self._blind(pb.BLIND_CAUSE_SETTLING)

    def read(self, picture: Picture, tick: Tick, elapsed_seconds: float) -> Reading:
        look = Look.of(picture, self._cell_pixels)
        exposure = Exposure.of(look.cells)
        current = _Seen(tick, look, exposure.contrast)
        if self.lens.obscured(exposure, elapsed_seconds):
            self._previous, self._reading = None, self._blind(pb.BLIND_CAUSE_OBSCURED)
        elif self._previous is None or elapsed_seconds > MAX_GAP_SECONDS:
            self._reading = self._begin(current)
        else:
            self._reading = self._compare(self._previous, current)
        reading = self._reading
        if reading.blind_cause:
            self._freeze = FreezeWatch()
            return reading
        travellers = np.count_nonzero(reading.travel_cells >= MIN_MOVING_CELLS) if reading.pair else 0
        frozen = self._freeze.frozen(look.cells, int(travellers), elapsed_seconds)
        return reading.blinded(pb.BLIND_CAUSE_FROZEN) if frozen else reading

    def settle(self) -> Reading:
        """In place of the latest reading, whose motion may be that of another view."""
        self._reading = self._blind(pb.BLIND_CAUSE_SETTLING)
        return self._reading

    def _begin(self, current: _Seen) -> Reading:
        self._previous = current
        self._steadier.restart(current.look.picture)
        return self._blind(pb.BLIND_CAUSE_SETTLING)

    def _compare(self, previous: _Seen, current: _Seen) -> Reading:
        span_seconds = current.tick.time_seconds - previous.tick.time_seconds
        pair = self._pairing.pair(previous.look, current.look, span_seconds, current.contrast_levels)
        if not pair.change.count and pair.change.cell_difference.max() <= REPEAT_LEVELS:
            return self._repeat(current, span_seconds)
        if span_seconds > MAX_GAP_SECONDS:
            return self._begin(current)
        self._previous = current
        if (steadied := self._steadied(pair, previous, current)) is None:
            return self._blind(pb.BLIND_CAUSE_MOVING)
        frames = max(current.tick.frame_index - previous.tick.frame_index, 1)
        if (true_seconds := self._cadence.true_span(span_seconds, frames)) != span_seconds:
            steadied = replace(steadied, span_seconds=true_seconds)
        if self.lens.soft:
            steadied = replace(steadied, vague=True)
        if self._sweep.shaking:  # a scant backdrop does not show every step of it
            steadied = replace(steadied, vague=True, cluttered=True)
        followed = self._follower.follow(steadied, self._steadier.firm, self._steadier.in_place)
        if self._follower.sweeping:
            return self._blind(pb.BLIND_CAUSE_MOVING)
        if followed is None:
            return Reading(pb.BLIND_CAUSE_SETTLING, *self._follower.nothing)
        self._steadier.observe(followed[0])
        self._cadence.observe(followed[0].speed, true_seconds)
        return Reading(pb.BLIND_CAUSE_UNSPECIFIED, *followed, steadied, true_seconds)

    def _repeat(self, current: _Seen, span_seconds: float) -> Reading:
        settling = self._reading.blind_cause == pb.BLIND_CAUSE_SETTLING
        if span_seconds < (SLOWEST_CAMERA_SECONDS if settling else FROZEN_IN_MOTION_SECONDS):
            # The next new picture is compared with the last new one, so that speeds stay true.
            self._cadence.repeated()
            return replace(self._reading, pair=None) if self._reading.pair else self._reading
        self._previous = current
        self._follower.rest()
        return Reading(pb.BLIND_CAUSE_UNSPECIFIED, *self._follower.nothing)

    def _steadied(self, pair: Pair, previous: _Seen, current: _Seen) -> Pair | None:
        """The pair without the camera's own motion; None if there is too much of that."""
        stir_levels = cv2.norm(previous.look.cells, current.look.cells, cv2.NORM_L1) / pair.cells.size
        abrupt, self._stir_levels = stir_levels > UPHEAVAL_LEVELS + 1.5 * self._stir_levels, stir_levels
        shift = self._steadier.camera_motion(current.look.picture, pair.change.count, self._sweep.sweeping)
        self._sweep.update(shift, pair.span_seconds)
        if shift.lost or self._sweep.sweeping:
            return None
        if shift.transform is not None:
            aligned = Look.of(
                align(previous.look.picture, current.look.picture, shift.transform), self._cell_pixels
            )
            steadied = self._pairing.pair(
                aligned, current.look, pair.span_seconds, current.contrast_levels, shaken=True
            )
            if steadied.change.cell_difference.sum() < pair.change.cell_difference.sum():
                return replace(steadied, upheaval=True)
        return replace(pair, upheaval=True) if abrupt and not self._steadier.in_place else pair

    def _blind(self, cause: int) -> Reading:
        self._follower.interrupt()
        return Reading(cause, *self._follower.nothing)
