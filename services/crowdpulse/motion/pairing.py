"""Makes two pictures comparable, whatever the light, the noise and the weather do."""

import cv2
import numpy as np

from crowdpulse.motion.change import Change, Gauge, Pair, find_change, live_cells
from crowdpulse.motion.lighting import AROUND, relight
from crowdpulse.motion.look import Look
from crowdpulse.motion.rain import RainWatch, wiped
from crowdpulse.stage.zones import Zone, covered
from crowdpulse.video.sampling import Picture

NOISY_GATE_LEVELS = 6  # from here on, smoothing gains more than it blurs
SHAKEN_DOUBT_OF_EDGES = np.float32(0.22)  # what half a pixel of error changes


class Pairing:
    def __init__(self, cell_pixels: int, ignored: tuple[Zone, ...]) -> None:
        self._cell_pixels = cell_pixels
        self._ignored = ignored
        self._rain = RainWatch()

    def pair(
        self, earlier: Look, later: Look, span_seconds: float, contrast_levels: float, shaken: bool = False
    ) -> Pair:
        """If `shaken`, the earlier picture has been moved onto the later, and is a little off at each edge."""
        before, doubt_levels = relight(earlier, later) or (earlier.picture, None)
        now = later.picture
        if shaken:
            edges = Look.of(
                np.asarray(cv2.morphologyEx(now, cv2.MORPH_GRADIENT, AROUND), np.uint8), self._cell_pixels
            )
            doubt_levels = np.maximum(
                SHAKEN_DOUBT_OF_EDGES * edges.cells, 0 if doubt_levels is None else doubt_levels
            )
        if self._ignored:
            before = np.where(covered(self._ignored, now.shape), now, before)
        ignored_cells = covered(self._ignored, later.cells.shape) if self._ignored else None
        gauge = Gauge(contrast_levels, live_cells(later.cells, ignored_cells), doubt_levels)

        def change_between(first: Picture, second: Picture) -> Change:
            return find_change(first, second, self._cell_pixels, gauge)

        change = change_between(before, now)
        if noisy := change.gate_levels >= NOISY_GATE_LEVELS:
            before, now = _smoothed(before), _smoothed(now)
            change = change_between(before, now)
        if self._rain.suspects(change):
            dry = wiped(before), wiped(now)
            if dry_change := self._rain.dried(change, change_between(*dry)):
                (before, now), change = dry, dry_change
        earlier, later = self._look(before, earlier), self._look(now, later)
        return Pair(
            earlier,
            later,
            span_seconds,
            change,
            vague=shaken,
            cluttered=shaken or noisy or self._rain.raining,
            raining=self._rain.raining,
        )

    def _look(self, picture: Picture, original: Look) -> Look:
        return original if picture is original.picture else Look.of(picture, self._cell_pixels)


def _smoothed(picture: Picture) -> Picture:
    return np.asarray(cv2.blur(picture, (3, 3)), np.uint8)
