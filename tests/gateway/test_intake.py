import numpy as np
import pytest

from crowdpulse.gateway.intake import Intake
from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.v1 import gateway_pb2 as pb


@pytest.mark.parametrize(("preset", "shape"), [(DEFAULT, (240, 320)), (PAPER, (240, 320, 3))])
@pytest.mark.parametrize(("pixel_format", "channels"), [(pb.PIXEL_FORMAT_GREY, 1), (pb.PIXEL_FORMAT_RGB, 3)])
def test_a_tick_has_the_presets_colour_whatever_is_sent(preset, shape, pixel_format, channels):
    data = bytes([90]) * (32 * 24 * channels)
    frame = pb.Frame(raw=pb.RawImage(width_pixels=32, height_pixels=24, format=pixel_format, data=data))
    assert np.array_equal(Intake(preset, pb.Checkpoint()).take(frame).picture, np.full(shape, 90))
