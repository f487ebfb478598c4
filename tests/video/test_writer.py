import sys

import av
import numpy as np
import pytest

from crowdpulse.errors import InputError
from crowdpulse.video.sources import open_source
from crowdpulse.video.writer import VideoWriter
from tests.video.clips import picture, read


@pytest.mark.parametrize("size", [(128, 96), (131, 97)])
@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("quick", [False, True])
def test_a_browser_can_play_it(tmp_path, size, grey, quick):
    path = tmp_path / "a b:%d.mp4"
    times = [0, 0.04, 0.08, 0.2, 3, 3.04]
    with VideoWriter(path, 25, quick) as writer:
        for index, seconds in enumerate(times):
            writer.write(picture(index, *size)[..., 0] if grey else picture(index, *size), seconds)
    indices, found, source = read(path)
    assert (indices, found, source.warning) == (list(range(6)), pytest.approx(times), None)
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


@pytest.mark.parametrize("colour", [(200, 40, 90), 30, 230])
@pytest.mark.parametrize("quick", [False, True])
def test_colours_survive(tmp_path, colour, quick):
    flat = np.full((64, 64, *np.shape(colour)), colour, np.uint8)
    with VideoWriter(tmp_path / "a.mp4", 10, quick) as writer:
        writer.write(flat, 0)
        writer.write(flat, 0.1)
    with open_source(str(tmp_path / "a.mp4")) as source:
        assert np.abs(next(source.frames()).rgb().astype(int) - colour).max() <= 3


def test_later_sizes_are_fitted_into_the_first(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 10) as writer:
        for index, shape in enumerate([(96, 128), (480, 640, 3), (200, 100)]):
            writer.write(np.full(shape, 255, np.uint8), index / 10)
    with open_source(str(tmp_path / "a.mp4")) as source:
        lit_columns = [int((frame.grey()[48] > 128).sum()) for frame in source.frames()]
    assert lit_columns == [128, 128, 48]


def test_repeated_times_and_a_day_long_gap_lose_no_frame(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 10) as writer:
        for index, seconds in enumerate([5, 5, 5.1, 90_000, 90_000.1]):
            writer.write(picture(index), seconds)
    assert read(tmp_path / "a.mp4")[0] == list(range(5))


def test_no_frames_leave_no_file(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 10):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["missing/a.mp4", "."])
def test_an_unwritable_path_fails_at_opening(tmp_path, name):
    with pytest.raises(InputError, match="cannot be written"):
        VideoWriter(tmp_path / name, 10)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("count", [1, 60])
def test_a_full_disk_is_an_error_and_no_crash(count):
    def write():
        with VideoWriter("/dev/full", 10) as writer:
            for index in range(count):
                writer.write(picture(index), index / 10)

    with pytest.raises(InputError, match="No space left"):
        write()


def test_a_picture_too_wide_for_h264_is_fitted(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 10) as writer:
        for index in range(2):
            writer.write(picture(index, 17_000, 32), index / 10)
    assert read(tmp_path / "a.mp4")[0] == [0, 1]
