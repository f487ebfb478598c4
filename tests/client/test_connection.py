"""What the client puts in each request, seen by a gateway that answers only when told to."""

from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread

import grpc
import numpy as np
import pytest

from crowdpulse.client import Client
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1 import gateway_pb2_grpc
from tests.serving.rig import PATIENCE_SECONDS

PICTURE = np.zeros((64, 64), np.uint8)


class SlowGateway(gateway_pb2_grpc.GatewayServiceServicer):
    def __init__(self):
        self.requests, self.answers = SimpleQueue(), SimpleQueue()

    def Watch(self, requests, context):  # noqa: N802
        next(requests)
        Thread(target=self._read, args=(requests,), daemon=True).start()
        yield pb.WatchResponse(plan={"long_side_pixels": 64, "tick_gap_seconds": 2.5})
        for count in iter(self.answers.get, None):
            yield pb.WatchResponse(decisions=[{}] * count)

    def _read(self, requests):
        try:
            for request in requests:
                self.requests.put([frame.time_seconds for frame in request.frames])
        except grpc.RpcError:
            pass

    def next_times(self):
        return self.requests.get(timeout=PATIENCE_SECONDS)


@pytest.fixture
def watched():
    gateway, server = SlowGateway(), grpc.server(ThreadPoolExecutor(2))
    gateway_pb2_grpc.add_GatewayServiceServicer_to_server(gateway, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with Client(f"127.0.0.1:{port}") as client:
        yield gateway, client.watch(live=True)
    gateway.answers.put(None)
    server.stop(0)


@pytest.mark.parametrize(
    ("then", "times"),
    [
        (lambda gateway, stream: gateway.answers.put(1), [1, 2]),
        (lambda gateway, stream: stream.send(PICTURE, 3), [1, 2, 3]),
        (lambda gateway, stream: stream.send_offline("unplugged", 2.25), [1, 2, 2.25]),
        (lambda gateway, stream: stream.finish(), [1, 2]),
    ],
    ids=["the answer", "the next tick", "an outage", "the end"],
)
def test_frames_between_ticks_wait_together_while_an_answer_is_owed(watched, then, times):
    gateway, stream = watched
    for seconds in range(3):
        stream.send(PICTURE, seconds)
    assert gateway.next_times() == [0]
    then(gateway, stream)
    assert gateway.next_times() == times


def test_they_go_at_once_when_none_is(watched):
    gateway, stream = watched
    stream.send(PICTURE, 0)
    gateway.answers.put(1)
    assert stream.wait()
    stream.send(PICTURE, 1)
    assert [gateway.next_times(), gateway.next_times()] == [[0], [1]]
