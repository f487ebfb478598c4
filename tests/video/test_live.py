import socket
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise

import numpy as np
import pytest

from crowdpulse.errors import UnavailableError
from crowdpulse.evaluation.bench.rig import free_port, published, rtsp_server, wait_for
from crowdpulse.video import feed, live
from crowdpulse.video.live import LiveSource
from crowdpulse.video.locations import Location
from crowdpulse.video.sources import open_source
from tests.video.cameras import (
    PASSWORD,
    RTSP_USERS,
    USER,
    is_picture,
    missing,
    mjpeg_camera,
    read_until,
    rtsp_relay,
    serving,
)
from tests.video.clips import index_of, make_clip

FPS = 20
AS_A_CAMERA = {"bf": "0", "crf": "8", "sc_threshold": "0", "slices": "3"}


@pytest.fixture(scope="module")
def port(program, tmp_path_factory):
    with rtsp_server(
        program("mediamtx"), tmp_path_factory.mktemp("rtsp"), authInternalUsers=RTSP_USERS
    ) as port:
        yield port


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("video") / "camera.mkv", 256, FPS, options=AS_A_CAMERA)


def url(port, path="camera"):
    return f"rtsp://127.0.0.1:{port}/{path}"


def camera(address, password=PASSWORD):
    return LiveSource(Location(address, USER, password))


def pictures(source, how_many):
    numbers = count(1)
    return list(filter(is_picture, read_until(source, lambda f: is_picture(f) and next(numbers) == how_many)))


def assert_time_runs_forwards(frames):
    assert all(a.time_seconds < b.time_seconds for a, b in pairwise(frames))


def test_rtsp_frames_keep_the_cameras_clock(port, video):
    with published(video, url(port)), camera(url(port)) as source:
        frames = pictures(source, 12)
    shown = np.array([index_of(frame.grey()) for frame in frames])
    np.testing.assert_allclose(
        np.diff([f.time_seconds for f in frames])[-6:], np.diff(shown)[-6:] / FPS, atol=2e-3
    )
    assert all(frame.capture_time.tzinfo for frame in frames)


def test_a_stream_that_ends_is_offline_and_then_resumes(port, video):
    with camera(url(port, "again")) as source:
        with published(video, url(port, "again")):
            frames = pictures(source, 3)
        frames += read_until(source, missing("no stream at this path"))
        with published(video, url(port, "again")):
            frames += pictures(source, 3)
    assert_time_runs_forwards(frames)
    assert "1 reconnection" in source.warning


def test_a_stall_is_offline_and_times_out(port, video, monkeypatch):
    monkeypatch.setattr(feed, "STALL_SECONDS", 1.0)
    monkeypatch.setattr(live, "OFFLINE_AFTER_SECONDS", 0.5)
    with (
        published(video, url(port)),
        rtsp_relay(port) as relay,
        camera(url(relay.server_address[1])) as source,
    ):
        frames = pictures(source, 3)
        relay.loses = lambda packet: True
        frames += read_until(source, missing("did not answer in time"))
        relay.loses = lambda packet: False
        frames += pictures(source, 3)
    assert_time_runs_forwards(frames)
    assert source.reconnections == 1


def part_of_a_frame():
    numbers = count()
    return lambda packet: len(packet) > 1000 and next(numbers) == 2


def whole_frames():
    """Two, as losing the last frame before a keyframe does no harm."""
    numbers = {}
    return lambda packet: packet[1] & 127 >= 96 and numbers.setdefault(packet[4:8], len(numbers)) in (2, 4)


@pytest.mark.parametrize("loss", [part_of_a_frame, whole_frames])
def test_packet_loss_is_skipped_to_the_next_keyframe_and_counted(port, video, loss):
    with open_source(str(video)) as recording:
        sent = [frame.grey() for frame in recording.frames()]
    with (
        published(video, url(port)),
        rtsp_relay(port) as relay,
        camera(url(relay.server_address[1])) as source,
    ):
        frames = pictures(source, 3)
        relay.loses = loss()
        frames += read_until(source, lambda frame: is_picture(frame) and source.damaged_frames)
        frames += pictures(source, 10)
    for frame in filter(is_picture, frames):
        np.testing.assert_array_equal(frame.grey(), sent[index_of(frame.grey())])
    assert "skipped for damage" in source.warning


def test_mjpeg_is_timed_by_its_arrival():
    with mjpeg_camera(fps=10) as server, camera(f"http://127.0.0.1:{server.server_port}/video") as source:
        frames = pictures(source, 15)
    shown = [index_of(frame.grey()) for frame in frames]
    assert shown == sorted(set(shown))
    assert_time_runs_forwards(frames)
    arrivals = [(frame.capture_time - frames[0].capture_time).total_seconds() for frame in frames]
    assert frames[-1].time_seconds - frames[0].time_seconds == pytest.approx(arrivals[-1], abs=0.45)


def test_a_slow_reader_loses_the_oldest(video):
    with LiveSource(Location(str(video))) as source:
        before = index_of(pictures(source, 1)[0].grey())
        time.sleep(1.2)
        after = index_of(pictures(source, 1)[0].grey())
    assert source.late_frames >= after - before - 1 > 0
    assert "dropped to keep up" in source.warning


def test_a_reader_that_is_away_resumes_at_a_keyframe(video, monkeypatch):
    monkeypatch.setattr(feed, "MAX_WAITING_SECONDS", 0.3)
    with open_source(str(video)) as recording:
        sent = [frame.grey() for frame in recording.frames()]
    with LiveSource(Location(str(video))) as source:
        pictures(source, 1)
        wait_for(lambda: source._feed.overflowed_pieces)
        resumed = pictures(source, 1)[0].grey()
    assert index_of(resumed) > 0
    np.testing.assert_array_equal(resumed, sent[index_of(resumed)])


def test_a_file_plays_once_or_loops(tmp_path):
    path = make_clip(tmp_path / "short.mp4", 8, 40)
    with LiveSource(Location(str(path))) as once:
        assert len(list(filter(is_picture, once.frames()))) + once.late_frames == 8
    with LiveSource(Location(str(path)), loop=True) as looping:
        assert_time_runs_forwards(pictures(looping, 20))
    assert looping.reconnections == 0


def test_a_recording_over_http_plays_once(tmp_path):
    make_clip(tmp_path / "short.mkv", 8, 40)
    files = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    with serving(files), LiveSource(Location(f"http://127.0.0.1:{files.server_port}/short.mkv")) as source:
        assert len(list(filter(is_picture, source.frames()))) + source.late_frames == 8


def test_each_failure_is_one_line_without_the_password(port, video, monkeypatch, capfd):
    monkeypatch.setattr(feed, "OPEN_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent, mjpeg_camera() as mjpeg:
        for address, cause in [
            (url(silent.getsockname()[1], "live?password=s3c"), "did not answer in time"),
            (url(free_port()), "refused the connection"),
            (f"http://admin:s3c@127.0.0.1:{mjpeg.server_port}/", "refused the user and password"),
            (url(port), "refused the user and password"),
            ("/dev/video63", "no such device"),
        ]:
            with (
                camera(address, "s3c-wrong") as source,
                pytest.raises(UnavailableError, match=cause) as caught,
            ):
                source.connect()
            assert (
                "s3c" not in f"{caught.value} {caught.value.__context__} {source.name} {capfd.readouterr()}"
            )
            monkeypatch.setattr(feed, "OPEN_SECONDS", 30)
