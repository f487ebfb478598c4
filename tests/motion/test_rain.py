import pytest

from crowdpulse.evaluation.disturbances import Disturbance
from crowdpulse.motion.look import Look
from crowdpulse.motion.pairing import Pairing
from tests.scenes import clip


@pytest.mark.parametrize(
    ("kind", "raining"), [("rain", True), ("snow", True), ("trees", False), ("none", False)]
)
def test_only_what_falls_on_the_whole_picture_is_wiped(kind, raining):
    frames = list(Disturbance(kind, 2).apply(clip(noise_levels=1)[:12]))
    earlier, later = (Look.of(frame.grey(), 4) for frame in frames[-2:])
    pair = Pairing(4, ()).pair(earlier, later, 0.1, 40.0)
    assert pair.cluttered == raining
    assert (pair.now.max() < later.picture.max()) == raining
