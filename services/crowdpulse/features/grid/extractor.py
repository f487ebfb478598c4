"""Describes the whole crowd, and each group in it, at every tick."""

import numpy as np

from crowdpulse.features.grid.groups import find_groups
from crowdpulse.features.grid.points import PEOPLE, cloud_of
from crowdpulse.features.grid.rows import DESCRIPTOR, Crowds, describe
from crowdpulse.features.grid.settings import SETTINGS, GridSettings
from crowdpulse.features.grid.window import CLOCK_SLACK_SECONDS, Window
from crowdpulse.motion.records import MIN_MOVING_PEOPLE, Observation
from crowdpulse.stage.interface import Arrays, Floats, StageSettings

GROUP_WINDOW_SECONDS = 1.0
"""A few people need longer to show a pattern, and their trails join up those who part."""
REGROUP_SECONDS = 0.4  # groups change slowly, and cost more than all the rest

NOBODY = Crowds(np.empty((0, DESCRIPTOR.start), np.float32), np.empty((2, 0), np.float32))._asdict()


class GridExtractor:
    def __init__(self, settings: StageSettings, grid: GridSettings | None = None) -> None:
        """`grid` replaces the preset's settings, for experiments."""
        self._grid = grid or SETTINGS[settings.preset]
        self._window = Window(max(self._grid.window_seconds, GROUP_WINDOW_SECONDS))
        self._groups: list[Floats] | None = []
        """None while the whole crowd is one group."""
        self._regroup_in_seconds = 0.0

    def extract(self, observation: Observation) -> Arrays:
        motion = observation.motion
        self._window.add(cloud_of(motion, self._grid), 0 if motion.blind_cause else motion.elapsed_seconds)
        cloud = self._window.pooled(self._grid.window_seconds)
        if not cloud.size or cloud[PEOPLE].sum() < MIN_MOVING_PEOPLE:
            self._regroup_in_seconds = 0.0
            return NOBODY.copy()
        shape = motion.particles.grid_shape
        whole, lines = describe(cloud, shape, self._grid)
        self._regroup_in_seconds -= motion.elapsed_seconds or REGROUP_SECONDS
        if self._grid.groups and self._regroup_in_seconds <= CLOCK_SLACK_SECONDS:
            self._regroup(shape)
        rows = np.array([whole, *([whole] if self._groups is None else self._groups)])
        return Crowds(rows, lines)._asdict()

    def _regroup(self, shape: tuple[int, int]) -> None:
        cloud = self._window.pooled(GROUP_WINDOW_SECONDS)
        groups = find_groups(cloud)
        undivided = len(groups) == 1 and groups[0] is cloud
        self._groups = None if undivided else [describe(group, shape, self._grid)[0] for group in groups]
        self._regroup_in_seconds = REGROUP_SECONDS
