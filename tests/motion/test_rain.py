import cv2
import pytest

from crowdpulse.evaluation.disturbances import Disturbance
from crowdpulse.motion.look import Look
from crowdpulse.motion.meter import MotionMeter
from crowdpulse.motion.pairing import Pairing
from crowdpulse.stage.interface import Tick
from crowdpulse.stage.presets import DEFAULT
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


def test_a_flake_that_slides_along_a_white_line_is_nobody():
    def snowy(index, picture):
        lined = cv2.line(picture.copy(), (200, 0), (320, 240), 220, 2, cv2.LINE_AA)
        flaked = cv2.circle(lined, (210 + 4 * index, 20 + 8 * index), 3, 235, cv2.FILLED)
        return cv2.GaussianBlur(flaked, (0, 0), 0.6)

    frames = list(Disturbance("snow", 1.5).apply(clip(people=0, noise_levels=1)[:16]))
    meter = MotionMeter(DEFAULT, (240, 320))
    for index, frame in enumerate(frames):
        reading = meter.read(snowy(index, frame.grey()), Tick(index, index / 10, True, index), 0.1)
        assert index < 8 or len(reading.particles) < 8
