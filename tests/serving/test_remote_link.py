"""Links to a real stage, each driven as one camera's gateway stream would drive it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import local

import numpy as np
import pytest
from prometheus_client import REGISTRY

from crowdpulse.artifacts import BadArtifactError
from crowdpulse.client.replicas import Replicas
from crowdpulse.client.security import Security
from crowdpulse.gateway.settings import stage_settings
from crowdpulse.motion.records import View
from crowdpulse.serving import convoy, remote_link
from crowdpulse.serving.convoy import MIN_CAMERAS, Departures
from crowdpulse.serving.processes import ServiceProcess
from crowdpulse.serving.remote_link import PROVING_TICKS
from crowdpulse.serving.route import Route
from crowdpulse.stage.interface import Tick
from crowdpulse.v1.gateway_pb2 import MODE_LIVE, StreamSettings
from crowdpulse.v1.stage_pb2_grpc import StageServiceStub
from tests.serving.rig import PATIENCE_SECONDS, pictures, until

SETTINGS = StreamSettings(mode=MODE_LIVE, methods=["place"], learn_seconds=0)
SHARED = "crowdpulse_stage_shared_requests_total"
TICKS = 60
MOVES_AT_TICKS = range(40, TICKS, 3)  # once the stage has learned, so that each move replays a second


@pytest.fixture(scope="module")
def replicas():
    with (
        ServiceProcess("motion", "--log-level=error") as motion,
        closing(Replicas("motion", motion.address, Security(), lambda c: StageServiceStub(c).Run)) as found,
    ):
        yield found


def routes(count):
    departures = Departures()
    return [Route(SETTINGS, "default", PATIENCE_SECONDS, departures) for _ in range(count)]


def test_the_tick_after_a_move_follows_the_replay_alone_and_later_ones_share_again(replicas, monkeypatch):
    own = local()

    def watch(route):
        seen = []
        with (
            closing(route),
            closing(remote_link.RemoteLink("motion", stage_settings(SETTINGS), (), replicas, route)) as link,
        ):
            for index, (picture, seconds) in enumerate(pictures()[::2][:TICKS]):
                own.moves = index in MOVES_AT_TICKS
                link.send(Tick(index, seconds, True), View(picture))
                motion = link.receive().motion
                seen.append((motion.elapsed_seconds, len(motion.particles)))
        return seen

    for name in ("GATHER_SECONDS_PER_CAMERA", "MAX_GATHER_SECONDS"):  # every convoy waits until it is full
        monkeypatch.setattr(convoy, name, PATIENCE_SECONDS)
    monkeypatch.setattr(remote_link, "next_move_time", lambda: 0)
    monkeypatch.setitem(remote_link.PATIENCE_SECONDS, True, PATIENCE_SECONDS)
    monkeypatch.setattr(Replicas, "should_move", lambda *_: own.moves)
    with ThreadPoolExecutor(MIN_CAMERAS) as pool:
        (alone,), before = map(watch, routes(1)), REGISTRY.get_sample_value(SHARED)
        assert list(pool.map(watch, routes(MIN_CAMERAS))) == [alone] * MIN_CAMERAS
    assert REGISTRY.get_sample_value(SHARED) - before == MIN_CAMERAS * (TICKS - len(MOVES_AT_TICKS))


@pytest.mark.parametrize(
    ("profile", "sound_ticks", "blamed"),
    [
        (b"any", 0, True),
        (b"any", PROVING_TICKS - 1, True),
        (b"any", PROVING_TICKS, False),
        (b"", 0, False),
    ],
)
def test_only_an_early_failure_is_put_down_to_the_checkpoint(replicas, profile, sound_ticks, blamed):
    def step(index, picture):
        link.send(Tick(index, index / 10, True), View(picture))
        return link.receive()

    settings = StreamSettings(methods=["place"], checkpoint={"profile": profile})
    route, ticks = Route(settings, "default", PATIENCE_SECONDS, Departures()), pictures()[::2]
    fatal = np.zeros(3, np.uint8)  # a gateway sends no such picture, so the stage does not expect it
    with closing(remote_link.RemoteLink("motion", stage_settings(settings), (), replicas, route)) as link:
        assert all(step(index, ticks[index][0]) for index in range(sound_ticks))
        if blamed:
            with pytest.raises(BadArtifactError, match="without its checkpoint"):
                step(sound_ticks, fatal)
        else:
            assert step(sound_ticks, fatal) is None
            assert until(lambda: step(sound_ticks + 1, ticks[sound_ticks + 1][0]))
