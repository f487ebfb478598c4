"""Links to a real stage, each driven as one camera's gateway stream would drive it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import local

from prometheus_client import REGISTRY

from crowdpulse.client.replicas import Replicas
from crowdpulse.client.security import Security
from crowdpulse.gateway.settings import stage_settings
from crowdpulse.motion.records import View
from crowdpulse.serving import convoy, remote_link
from crowdpulse.serving.convoy import MIN_CAMERAS, Departures
from crowdpulse.serving.processes import ServiceProcess
from crowdpulse.serving.route import Route
from crowdpulse.stage.interface import Tick
from crowdpulse.v1.gateway_pb2 import MODE_LIVE, StreamSettings
from crowdpulse.v1.stage_pb2_grpc import StageServiceStub
from tests.serving.rig import PATIENCE_SECONDS, pictures

SETTINGS = StreamSettings(mode=MODE_LIVE, methods=["place"], learn_seconds=0)
SHARED = "crowdpulse_stage_shared_requests_total"
TICKS = 60
MOVES_AT_TICKS = range(40, TICKS, 3)  # once the stage has learned, so that each move replays a second


def routes(count):
    departures = Departures()
    return [Route(SETTINGS, "default", PATIENCE_SECONDS, departures) for _ in range(count)]


def test_the_tick_after_a_move_follows_the_replay_alone_and_later_ones_share_again(monkeypatch):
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
    with (
        ServiceProcess("motion", "--log-level=error") as motion,
        closing(
            Replicas("motion", motion.address, Security(), lambda c: StageServiceStub(c).Run)
        ) as replicas,
        ThreadPoolExecutor(MIN_CAMERAS) as pool,
    ):
        (alone,), before = map(watch, routes(1)), REGISTRY.get_sample_value(SHARED)
        assert list(pool.map(watch, routes(MIN_CAMERAS))) == [alone] * MIN_CAMERAS
    assert REGISTRY.get_sample_value(SHARED) - before == MIN_CAMERAS * (TICKS - len(MOVES_AT_TICKS))
