from datetime import UTC, datetime, timedelta

import av
import numpy as np
import pytest

from crowdpulse.video.base import MissingFrame
from crowdpulse.video.live import LiveSource
from crowdpulse.video.locations import Location
from crowdpulse.video.sources import open_source
from tests.video.clips import index_of, make_clip, picture, read

MJPEG = {"codec": "mjpeg", "pix_fmt": "yuvj420p"}
H265 = {"codec": "libx265", "options": {"x265-params": "log-level=none:pools=none"}}
FAST_START = {"muxer": {"movflags": "+faststart"}}


def tenths(count):
    return pytest.approx(list(np.arange(count) / 10), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.mkv", {}),
        ("a.mov", {}),
        ("a.ts", {}),
        ("a.flv", {}),
        ("h264.avi", {}),
        ("mpeg4.avi", {"codec": "mpeg4"}),
        ("mjpeg.avi", MJPEG),
        ("a.webm", {"codec": "libvpx-vp9"}),
        ("a.wmv", {"codec": "wmv2"}),
        ("h265.mp4", H265),
        ("bare.h264", {}),
        ("bare.hevc", H265),
        ("misnamed.txt", {"format": "mp4"}),
        ("fragments.mp4", {"muxer": {"movflags": "frag_keyframe+empty_moov"}}),
        ("longer-audio-first.mkv", {"audio_seconds": 4}),
        ("longer-audio-first.mp4", {"audio_seconds": 4}),
        ("audio-first.ts", {"audio_seconds": 2}),
        ("ten-bit.mp4", {"pix_fmt": "yuv420p10le"}),
        ("grey.mkv", {"codec": "ffv1", "pix_fmt": "gray"}),
        ("grey16.mkv", {"codec": "ffv1", "pix_fmt": "gray16le"}),
        ("rgb.mov", {"codec": "png", "pix_fmt": "rgb24"}),
        ("packed.avi", {"codec": "rawvideo", "pix_fmt": "yuyv422"}),
        ("odd.mkv", {"pix_fmt": "yuv444p", "size": (131, 97)}),
        ("portrait.mp4", {"size": (96, 160)}),
        ("interlaced.ts", {"options": {"flags": "+ildct+ilme"}}),
        ("with space é 广场.mp4", {}),
        ("100%d %03d.mp4", {}),
        ("08:15:02.mp4", {}),
        ("concat:a.mp4", {}),
    ],
)
def test_every_frame_is_read_in_order_and_on_time(tmp_path, monkeypatch, name, settings):
    monkeypatch.chdir(tmp_path)
    indices, times, source = read(make_clip(name, **settings))
    assert indices == list(range(20))
    assert times == tenths(20)
    assert (source.name, source.fps, source.warning) == (name, 10, None)
    width, height = settings.get("size", (128, 96))
    with open_source(name) as source:
        frame = list(source.frames())[5]
    assert (frame.grey().shape, frame.rgb().shape) == ((height, width), (height, width, 3))
    assert index_of(frame.rgb()) == 5
    assert frame.capture_time is None


def test_bare_mjpeg_has_no_rate_of_its_own(tmp_path):
    indices, times, source = read(make_clip(tmp_path / "a.mjpeg", **MJPEG))
    assert indices == list(range(20))
    assert times == pytest.approx(list(np.arange(20) / 25))
    assert source.duration_seconds is None


def test_4k(tmp_path):
    clip = make_clip(tmp_path / "a.mp4", 2, size=(3840, 2160), options={"preset": "ultrafast"})
    assert read(clip)[0] == [0, 1]


@pytest.mark.parametrize("fps", [5, 25, 60])
def test_rate_and_duration(tmp_path, fps):
    _, times, source = read(make_clip(tmp_path / "a.mp4", 10, fps))
    assert (source.fps, source.duration_seconds, times[-1]) == pytest.approx((fps, 10 / fps, 9 / fps), 1e-2)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.mp4"])
def test_timestamps_beat_the_header_and_a_gap_stays(tmp_path, name):
    times = np.array([0, 0.1, 0.15, 0.3, 0.35, 5, 5.1, 5.2])
    _, found, source = read(make_clip(tmp_path / name, fps=60, times=times + 3))
    assert found == pytest.approx(list(times), abs=1e-3)
    assert source.warning is None


def test_fps_overrides_the_timestamps(tmp_path):
    _, times, source = read(make_clip(tmp_path / "a.mp4"), fps=5)
    assert times == pytest.approx(list(np.arange(20) / 5))
    assert (source.fps, source.duration_seconds) == (5, 4)


@pytest.mark.parametrize("name", ["a.ts", "a.h264"])
def test_joined_recordings_restart_their_clock_and_change_size(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(b"".join(make_clip(path, size=size).read_bytes() for size in [(128, 96), (192, 64)]))
    indices, times, source = read(path)
    assert (indices, times, source.warning) == (2 * list(range(20)), tenths(40), None)
    with open_source(str(path)) as source:
        assert [f.rgb().shape[:2] for f in source.frames()] == 20 * [(96, 128)] + 20 * [(64, 192)]


def test_a_track_that_appears_midway_is_reported(tmp_path):
    path = tmp_path / "a.ts"
    first = make_clip(path, 250).read_bytes()
    path.write_bytes(first + make_clip(path, muxer={"mpegts_start_pid": "900"}).read_bytes())
    indices, _, source = read(path)
    assert indices == list(range(250))
    assert "cannot be read past 24.9 s" in source.warning


def test_b_frames_wrapped_with_stamps_in_decoding_order(tmp_path):
    bare = make_clip(tmp_path / "a.h264", 40, options={"x264-params": "b-adapt=0:bframes=2"})
    with av.open(bare) as source, av.open(tmp_path / "a.mp4", "w") as wrapped:
        stream = wrapped.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(p for p in source.demux() if p.size):
            packet.pts = packet.dts = round(index / 10 / packet.time_base)
            packet.stream = stream
            wrapped.mux(packet)
    indices, times, _ = read(tmp_path / "a.mp4")
    assert indices == list(range(40))
    assert np.diff(times[5:]) == pytest.approx(0.1)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_and_mirroring_are_applied(tmp_path, degrees, mirror):
    with open_source(str(make_clip(tmp_path / "a.mp4", rotation=degrees, mirror=mirror))) as source:
        frame = list(source.frames())[3]
    upright = np.rot90(picture(3), degrees // 90)[:, :: -1 if mirror else 1].astype(int)
    assert np.abs(frame.rgb() - upright).mean() < 10
    assert np.abs(frame.grey() - upright[..., 0]).mean() < 20


@pytest.mark.parametrize(
    ("name", "settings", "shape"),
    [
        ("a.mp4", {"pixel_aspect": "2"}, (96, 256)),
        ("a.mkv", {"pixel_aspect": "1/2"}, (96, 64)),
        ("a.ts", {"pixel_aspect": "64/45"}, (96, 182)),
        ("a.mp4", {"pixel_aspect": "2", "rotation": 90}, (256, 96)),
        ("a.mp4", {"pixel_aspect": "12/11"}, (96, 128)),
        ("a.mp4", {"pixel_aspect": "20"}, (96, 128)),
    ],
)
def test_pixels_that_are_far_from_square_are_made_square(tmp_path, name, settings, shape):
    path = str(make_clip(tmp_path / name, **settings))
    with open_source(path) as file, LiveSource(Location(path)) as camera:
        for source in (file, camera):
            frame = next(f for f in source.frames() if not isinstance(f, MissingFrame))
            assert frame.grey().shape == frame.rgb().shape[:2] == shape


def test_a_timestamp_past_any_date_has_no_capture_time(tmp_path):
    tag = {"creation_time": "2026-05-04T10:00:00Z"}
    path = make_clip(tmp_path / "a.mkv", times=[0, 0.1, 9e11, 9e11 + 0.1], metadata=tag, **MJPEG)
    with open_source(str(path)) as source:
        assert [frame.capture_time is None for frame in source.frames()] == [False, False, True, True]


def test_a_transport_stream_is_read_on_after_a_large_hole(tmp_path):
    path = make_clip(tmp_path / "a.ts", 60)
    with av.open(path) as container:
        at = [packet.pos for packet in container.demux()]
    data = path.read_bytes()
    path.write_bytes(data[: at[24]] + bytes(200_000) + data[at[26] :])
    indices, times, source = read(path)
    assert (indices[:20], indices[-30:]) == (list(range(20)), list(range(30, 60)))
    assert not set(indices) & set(range(24, 30))
    assert times == pytest.approx([index / 10 for index in indices])
    assert "damaged from 2." in source.warning


def test_the_decoders_memory_cannot_be_drawn_on(tmp_path):
    with open_source(str(make_clip(tmp_path / "a.mp4"))) as source:
        assert not next(source.frames()).grey().flags.writeable


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("2026-05-04T10:00:00+02:00", datetime(2026, 5, 4, 8, tzinfo=UTC) + timedelta(seconds=0.1)),
        ("1970-01-01T00:00:09Z", None),
    ],
)
def test_capture_time(tmp_path, tag, expected):
    with open_source(str(make_clip(tmp_path / "a.mp4", metadata={"creation_time": tag}))) as source:
        assert list(source.frames())[1].capture_time == expected


@pytest.mark.parametrize("whole_frames", [40, 75, 95])
@pytest.mark.parametrize(
    ("name", "settings"), [("a.mp4", FAST_START), ("a.mkv", {}), ("a.avi", {"codec": "mpeg4"})]
)
def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path, name, settings, whole_frames):
    path = make_clip(tmp_path / name, 100, **settings)
    with av.open(path) as container:
        cut = list(container.demux())[whole_frames]
    path.write_bytes(path.read_bytes()[: cut.pos + cut.size // 2])
    indices, times, source = read(path)
    assert whole_frames - 2 <= len(indices) <= whole_frames  # two may be waiting on B-frames
    assert times == pytest.approx([index / 10 for index in indices])
    assert str(path) in source.warning
    assert "cut short" in source.warning
    assert "of 10.0 s" in source.warning


@pytest.mark.parametrize("lost", [11, 14])
def test_a_packet_lost_in_transport_shows_no_smear(tmp_path, lost):
    path = make_clip(tmp_path / "a.ts", 30)
    with av.open(path) as container:
        packets = list(container.demux())
    data = path.read_bytes()
    path.write_bytes(data[: packets[lost].pos] + data[packets[lost + 1].pos :])
    indices, times, source = read(path)
    assert indices == [*range(lost - 2), *range(20, 30)]
    assert times == pytest.approx([index / 10 for index in indices])
    assert "damaged" in source.warning


@pytest.mark.parametrize("fps", [None, 10])
def test_damage_is_skipped_until_the_next_keyframe(tmp_path, fps):
    path = make_clip(tmp_path / "a.mp4", 40, options={"bf": "0", "sc_threshold": "0"})
    with av.open(path) as container:
        packet = list(container.demux())[14]
    data = bytearray(path.read_bytes())
    data[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(data)
    indices, times, source = read(path, fps)
    assert indices == [*range(14), *range(20, 40)]
    assert times == pytest.approx([index / 10 for index in indices])
    assert "damaged from 1.4 s: 6 frame" in source.warning
