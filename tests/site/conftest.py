from functools import cache

import pytest

from crowdpulse.evaluation.bench.inputs import encode_as_camera
from crowdpulse.evaluation.bench.rig import rtsp_server
from crowdpulse.simulation import Behaviour
from tests import scenes
from tests.video.cameras import RTSP_USERS

FPS = 10


@pytest.fixture(scope="session")
def filmed(tmp_path_factory):
    """Gives a file of a span of one clip, in which the crowd runs from 13 s to 16 s."""
    folder = tmp_path_factory.mktemp("footage")

    @cache
    def film(start_seconds, end_seconds):
        frames = scenes.clip(Behaviour.SURGE, seconds=22)[start_seconds * FPS : end_seconds * FPS]
        return encode_as_camera(
            folder / f"{start_seconds}-{end_seconds}.mkv", (f.picture for f in frames), FPS
        )

    return film


@pytest.fixture(scope="module")
def rtsp(program, tmp_path_factory):
    with rtsp_server(
        program("mediamtx"), tmp_path_factory.mktemp("rtsp"), authInternalUsers=RTSP_USERS
    ) as port:
        yield f"rtsp://127.0.0.1:{port}"
