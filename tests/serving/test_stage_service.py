"""A stage's side of shared calls and of turns, on the wire."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from threading import Semaphore

import grpc
import pytest

from crowdpulse.gateway.settings import stage_settings
from crowdpulse.motion.records import View
from crowdpulse.motion.stage import MotionStage
from crowdpulse.scoring.models import Models
from crowdpulse.serving.admission import Admission
from crowdpulse.serving.cluster import metric
from crowdpulse.serving.codec import to_record
from crowdpulse.serving.config import Limits
from crowdpulse.serving.processes import ServiceProcess
from crowdpulse.serving.stage_service import StageService
from crowdpulse.stage.interface import Tick
from crowdpulse.v1 import stage_pb2 as pb
from crowdpulse.v1.gateway_pb2 import MODE_LIVE, PRESET_PAPER, StreamSettings
from crowdpulse.v1.stage_pb2_grpc import StageServiceStub
from tests.serving.rig import PATIENCE_SECONDS, pictures

FILE, LIVE, PAPER = {}, {"mode": MODE_LIVE}, {"preset": PRESET_PAPER}
OVERTAKING_SECONDS = 0.3  # a request that is to wait is given this long to show that it does not


@pytest.fixture(scope="module")
def motion():
    with ServiceProcess("motion", "--log-level=error") as service:
        yield service


@pytest.fixture
def stub(motion):
    with grpc.insecure_channel(motion.address) as channel:
        yield StageServiceStub(channel)


@pytest.fixture
def open_run():
    """Gives a new stream's ticket, and a function that asks on the stream itself."""

    def opened(stub, **more):
        outbox = SimpleQueue()
        call = stub.Run(iter(outbox.get, None), timeout=PATIENCE_SECONDS)
        stack.callback(outbox.put, None)

        def ask(request):
            outbox.put(request)
            return next(call)

        settings = to_record(stage_settings(StreamSettings(methods=["place"], **more)))
        return ask(pb.RunRequest(opening={"stage": "motion", "settings": settings})).ticket, ask

    with ExitStack() as stack:
        yield opened


def request(number):
    picture, seconds = pictures()[2 * number]
    tick = pb.StageTick(tick=to_record(Tick(number, seconds, False)), input=to_record(View(picture)))
    return pb.RunRequest(number=number, ticks=[tick])


def together(stub, requests):
    parts = [pb.TicketedRequest(ticket=ticket, request=one) for ticket, one in requests.items()]
    return dict(stub.RunTogether(pb.RunTogetherRequest(requests=parts), timeout=PATIENCE_SECONDS).responses)


def test_a_request_that_comes_both_ways_is_run_once(motion, stub, open_run):
    ticket, ask = open_run(stub)
    before = metric(motion, "crowdpulse_stage_step_seconds_count")
    shared = together(stub, {ticket: request(1)})
    assert shared == {ticket: ask(request(1))}
    assert len(ask(request(2)).results) == 1
    assert together(stub, {ticket: request(2)}) == together(stub, {ticket: request(1)}) == {}
    assert metric(motion, "crowdpulse_stage_step_seconds_count") == before + 2


def test_a_stream_that_fails_or_is_unknown_spoils_no_other(stub, open_run):
    (failing, ask), (sound, _) = open_run(stub), open_run(stub)
    malformed = pb.RunRequest(number=1, ticks=[{}])
    assert list(together(stub, {failing: malformed, "unknown": request(1), sound: request(1)})) == [sound]
    assert together(stub, {failing: request(2)}) == {}
    with pytest.raises(grpc.RpcError, match="Tick record is malformed"):
        ask(malformed)


@pytest.fixture
def own_stub():
    """To a service in this process, so that its steps can be held up."""
    server = grpc.server(ThreadPoolExecutor(8))
    StageService("motion", Models(), Admission("motion", Limits(8, PATIENCE_SECONDS, 1))).add_to(server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        yield StageServiceStub(channel)
    server.stop(None).wait()


@pytest.mark.parametrize(
    ("first", "second", "shared", "waits"),
    [
        (FILE, FILE, False, True),
        (LIVE, LIVE, False, True),
        (LIVE, LIVE, True, True),
        (FILE, LIVE, False, False),
        (FILE, LIVE, True, False),
        (LIVE, FILE, False, False),
        (PAPER, FILE, False, False),
        (PAPER | LIVE, LIVE, False, False),
    ],
)
def test_live_streams_take_turns_and_so_do_files(
    own_stub, open_run, monkeypatch, first, second, shared, waits
):
    def held_step(*arguments):
        begun.release()
        assert allowed.acquire(timeout=PATIENCE_SECONDS)
        return step(*arguments)

    begun, allowed, step = Semaphore(0), Semaphore(0), MotionStage.step
    monkeypatch.setattr(MotionStage, "step", held_step)
    (_, ask_first), (ticket, ask_alone) = open_run(own_stub, **first), open_run(own_stub, **second)
    ask_second = (lambda one: together(own_stub, {ticket: one})[ticket]) if shared else ask_alone
    with ThreadPoolExecutor(2) as pool:
        answers = [pool.submit(ask_first, request(1))]
        assert begun.acquire(timeout=PATIENCE_SECONDS)
        answers.append(pool.submit(ask_second, request(1)))
        overtook = begun.acquire(timeout=OVERTAKING_SECONDS if waits else PATIENCE_SECONDS)
        allowed.release(2)
    assert overtook != waits
    assert [len(answer.result().results) for answer in answers] == [1, 1]
