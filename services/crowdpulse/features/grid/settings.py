"""The grid's settings, by preset."""

from dataclasses import dataclass

from crowdpulse.stage.presets import DEFAULT, PAPER

GRID_VERSION = 2
"""Raise it when descriptors change meaning: models must then be trained anew."""


@dataclass(frozen=True)
class GridSettings:
    cells: int
    """Along each side: 3, 5, 7, 9 or 11 in the paper."""
    dynamic: bool
    """The lines follow the motion. Otherwise they divide the picture evenly, as in the paper's baseline."""
    window_seconds: float
    """Motion is pooled over this long. A longer window is steadier, and slower to name a change."""
    sample_particles: int | None
    """Each tick is thinned to this many, so that a packed picture costs no more than a quiet one."""
    stretch_down: float
    """Motion up and down the picture is multiplied by this. Seen at a slant, milling otherwise looks two-way."""
    still_heights_per_second: float
    """Slower motion loses its direction. A packed crowd seems too tall, so its flow would then look two-way."""
    invariant: bool
    """The histograms are reduced to measures of order that are the same whichever way the crowd is turned."""
    groups: bool
    """Each separate group is described too."""


SETTINGS = {
    DEFAULT.name: GridSettings(
        cells=5,
        dynamic=True,
        window_seconds=0.5,
        sample_particles=96,
        stretch_down=2.0,
        still_heights_per_second=0.0,
        invariant=True,
        groups=True,
    ),
    PAPER.name: GridSettings(
        cells=5,
        dynamic=True,
        window_seconds=0.0,
        sample_particles=None,
        stretch_down=1.0,
        still_heights_per_second=0.05,
        invariant=False,
        groups=False,
    ),
}
