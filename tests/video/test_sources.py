import os
import socket

import cv2
import numpy as np
import pytest

from crowdpulse.errors import InputError
from crowdpulse.video.sources import open_source
from tests.video.clips import make_clip, picture

TEXT = "Not a video, only some words about one.\n" * 200
JPEG = cv2.imencode(".jpg", picture(0))[1]


def cut_before_index(path):
    path.write_bytes(make_clip(path).read_bytes()[:-2000])


def folder_of_one(path):
    path.mkdir()
    (path / "1.jpg").write_bytes(JPEG)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("missing.mp4", lambda path: None, "does not exist"),
        ("empty.mp4", lambda path: path.touch(), "is empty"),
        ("notes.txt", lambda path: path.write_text(TEXT), "not a video"),
        ("text.mp4", lambda path: path.write_text(TEXT), "not a video"),
        ("text.h264", lambda path: path.write_text(TEXT), "not a video"),
        ("noise.ts", lambda path: path.write_bytes(np.random.default_rng(0).bytes(50_000)), "not a video"),
        ("cut.mp4", cut_before_index, "cut off before its index"),
        ("still.jpg", lambda path: path.write_bytes(JPEG), "single image"),
        ("still", lambda path: path.write_bytes(JPEG), "only one picture"),
        ("one.mp4", lambda path: make_clip(path, 1), "only one picture"),
        ("sound.mkv", lambda path: make_clip(path, 0, audio_seconds=1), "no video track"),
        ("sound.mp2", lambda path: make_clip(path, 0, audio_seconds=1), "no video track"),
        ("folder", lambda path: path.mkdir(), "no image"),
        ("folder", folder_of_one, "only one image"),
        ("pipe", os.mkfifo, "device or a pipe"),
        ("loop.mp4", lambda path: path.symlink_to(path), "cannot be read"),
    ],
)
def test_bad_input_gets_one_line_with_its_name_and_cause(tmp_path, capfd, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause) as caught:
        open_source(str(tmp_path / name))
    assert str(tmp_path / name) in str(caught.value)
    assert "\n" not in str(caught.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf")])
def test_impossible_rates_are_refused(tmp_path, fps):
    with pytest.raises(InputError, match="frame rate"):
        open_source(str(tmp_path), fps)


def test_no_name_is_not_the_current_folder():
    with pytest.raises(InputError, match="no name"):
        open_source("")


@pytest.fixture
def address():
    """A listening socket, to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("url", ["rtsp://admin:se@c#r/e?t%@{}/live", "HTTP://{}/video?password=secret"])
def test_a_url_is_refused_without_its_password(address, url):
    with pytest.raises(InputError, match=r"URL \((rtsp|HTTP)://\.\.\.\)") as caught:
        open_source(url.format(address))
    assert not any(part in str(caught.value) for part in ("admin", "se@c", "secret"))


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp4"])
@pytest.mark.parametrize("target", ["other.ts", "http://{}/other.ts"])
@pytest.mark.parametrize("playlist", [HLS, "ffconcat version 1.0\nfile {}\n"], ids=["hls", "concat"])
def test_a_playlist_is_not_followed(tmp_path, address, playlist, target, name):
    make_clip(tmp_path / "other.ts")
    (tmp_path / name).write_text(playlist.format(target.format(address)))
    with pytest.raises(InputError, match="not a video"):
        open_source(str(tmp_path / name))


@pytest.mark.parametrize(
    ("location", "says"),
    [
        ("camera.example:554/s3c", "rtsp://"),
        ("192.0.2.7/s3c", "rtsp://"),
        ("admin:s3c@camera.example/stream", "rtsp://"),
        ("rtsp:/admin:s3c@camera.example", "rtsp://"),
        ("rtsp//admin:s3c@camera.example", "rtsp://"),
        ("HTTP:/camera.example/video?password=s3c", "rtsp://"),
        ("0", "/dev/video0"),
        ("gate 08:15.mp4", "gate 08:15.mp4 does not exist"),
    ],
)
def test_a_camera_that_is_typed_like_a_file_gets_advice(location, says):
    with pytest.raises(InputError, match=says) as caught:
        open_source(location)
    assert "s3c" not in str(caught.value)
