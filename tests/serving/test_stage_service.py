"""A stage's side of shared calls, on the wire."""

from contextlib import ExitStack
from queue import SimpleQueue

import grpc
import pytest

from crowdpulse.gateway.settings import stage_settings
from crowdpulse.motion.records import View
from crowdpulse.serving.cluster import metric
from crowdpulse.serving.codec import to_record
from crowdpulse.serving.processes import ServiceProcess
from crowdpulse.stage.interface import Tick
from crowdpulse.v1 import stage_pb2 as pb
from crowdpulse.v1.gateway_pb2 import StreamSettings
from crowdpulse.v1.stage_pb2_grpc import StageServiceStub
from tests.serving.rig import PATIENCE_SECONDS, pictures


@pytest.fixture(scope="module")
def motion():
    with ServiceProcess("motion", "--log-level=error") as service:
        yield service


@pytest.fixture
def stub(motion):
    with grpc.insecure_channel(motion.address) as channel:
        yield StageServiceStub(channel)


@pytest.fixture
def open_run(stub):
    """Gives a new stream's ticket, and a function that asks on the stream itself."""

    def opened():
        outbox = SimpleQueue()
        call = stub.Run(iter(outbox.get, None), timeout=PATIENCE_SECONDS)
        stack.callback(outbox.put, None)

        def ask(request):
            outbox.put(request)
            return next(call)

        settings = to_record(stage_settings(StreamSettings(methods=["place"])))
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
    ticket, ask = open_run()
    before = metric(motion, "crowdpulse_stage_step_seconds_count")
    shared = together(stub, {ticket: request(1)})
    assert shared == {ticket: ask(request(1))}
    assert len(ask(request(2)).results) == 1
    assert together(stub, {ticket: request(2)}) == together(stub, {ticket: request(1)}) == {}
    assert metric(motion, "crowdpulse_stage_step_seconds_count") == before + 2


def test_a_stream_that_fails_or_is_unknown_spoils_no_other(stub, open_run):
    (failing, ask), (sound, _) = open_run(), open_run()
    malformed = pb.RunRequest(number=1, ticks=[{}])
    assert list(together(stub, {failing: malformed, "unknown": request(1), sound: request(1)})) == [sound]
    assert together(stub, {failing: request(2)}) == {}
    with pytest.raises(grpc.RpcError, match="Tick record is malformed"):
        ask(malformed)
