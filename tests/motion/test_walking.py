import numpy as np
import pytest

from crowdpulse.motion.records import Motion, Particles
from crowdpulse.motion.walking import anybody_walks

HEIGHT_CELLS = 10.0


@pytest.mark.parametrize(
    ("heights_per_second", "travel_heights", "walks"),
    [
        ((0.7, 0), 1.0, True),
        ((0.7, 0), 0.2, False),
        ((0.2, 0), 2.0, False),
        ((0, 0.2), 0.8, True),
        ((0, 0.2), 0.6, False),
    ],
    ids=["a walk", "swaying", "a slow queue", "a walk towards a low camera", "a shuffle"],
)
def test_what_counts_as_walking(heights_per_second, travel_heights, walks):
    rows, cols = np.divmod(np.arange(60), 6)
    velocity = np.tile(np.float32(heights_per_second) * HEIGHT_CELLS, (60, 1))
    heights = np.full(60, HEIGHT_CELLS, np.float32)
    particles = Particles(60, 80, rows, cols, velocity)
    motion = Motion(0, 0.1, particles, heights, heights, True, heights, np.full(60, travel_heights))
    assert anybody_walks(motion) == walks
