import asyncio
import re
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime

import numpy as np
import pytest

from crowdpulse.client import AsyncClient, Client
from crowdpulse.errors import CrowdpulseError, InputError, UnavailableError
from crowdpulse.serving.cluster import metric
from crowdpulse.serving.processes import ServiceProcess
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.writer import VideoWriter
from tests.serving.rig import SETTINGS, all_judging, examples, expected, pictures, until


@pytest.fixture
def client(services):
    with Client(services.address) as opened:
        yield opened


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "gate-3.mp4"
    with VideoWriter(path, 20) as writer:
        for picture, seconds in pictures():
            writer.write(picture, seconds)
    return path


def test_large_pictures_are_shrunk_to_the_same_decisions(client):
    with client.watch(**SETTINGS) as stream:
        doubled = ((picture.repeat(2, 0).repeat(2, 1), seconds) for picture, seconds in pictures())
        assert list(stream.decide(doubled)) == expected()


def test_frames_can_be_pushed(client):
    captured = datetime(2030, 1, 2, tzinfo=UTC)
    with client.watch(live=True) as stream:
        stream.send(*pictures()[0], captured)
        stream.send_offline("the cable is cut", 0.05)
        stream.finish()
        seen, offline = stream
        with pytest.raises(InputError, match="closed"):
            stream.send(*pictures()[2])
    assert seen.capture_time.ToDatetime(UTC) == captured
    assert (offline.state, offline.detail) == (pb.STATE_BLIND, "the cable is cut")


def test_a_capture_time_with_no_zone_is_local(client, monkeypatch, request):
    request.addfinalizer(time.tzset)
    with monkeypatch.context() as patch, client.watch() as stream:
        patch.setenv("TZ", "EAST-2")
        time.tzset()
        stream.send(*pictures()[0], datetime(2030, 1, 2, 12))
    assert stream.ready()[0].capture_time.ToDatetime(UTC) == datetime(2030, 1, 2, 10, tzinfo=UTC)


def test_settings_can_be_given_as_on_the_command_line(client):
    with client.watch(methods="hosf,place", preset="Paper") as stream:
        assert (stream.plan.methods, stream.plan.tick_gap_seconds) == (
            ["hosf", "place"],
            0.001,
        )  # every frame


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"learn": 3}, "no setting learn. Choose from learn_seconds"),
        ({"preset": "fast"}, "preset cannot be used"),
        ({"learn_seconds": "3"}, "learn_seconds cannot be used"),
        ({"camera_id": 3}, "camera_id cannot be used"),
    ],
)
def test_a_bad_setting_is_named(client, settings, says):
    with pytest.raises(InputError, match=says):
        client.watch(**settings)


def test_a_checkpoint_resumes_in_a_new_stream(client):
    with client.watch(**SETTINGS) as first:
        list(first.decide(pictures()[:150]))
    with client.watch(checkpoint=first.checkpoint(), **SETTINGS) as second:
        resumed = list(second.decide(pictures()[150:170]))
    assert [d.frame_index for d in resumed] == list(range(150, 170))
    assert all_judging(resumed[-1])


@pytest.mark.parametrize(
    ("bad", "says"),
    [
        ((np.zeros((240, 320)), 5), "float64"),
        ((np.zeros((240, 320, 4), np.uint8), 5), r"\(240, 320, 4\)"),
        ((np.zeros((0, 0), np.uint8), 5), r"\(0, 0\)"),
        ((None, 5), "cannot be sent"),
        ((np.zeros((240, 320), np.uint8), None), "number of seconds"),
        ((np.zeros((240, 320), np.uint8), datetime.now(UTC)), "number of seconds"),
        (np.zeros((240, 320), np.uint8), r"\(picture, seconds\) pairs"),
        (None, r"\(picture, seconds\) pairs"),
        ((np.zeros((240, 320), np.uint8), np.nan), "Frame 6 .* finite"),
    ],
)
def test_a_bad_frame_raises_after_the_decisions_before_it(client, bad, says):
    with client.watch(**SETTINGS) as stream:
        decisions = stream.decide([*pictures()[:6], bad])
        assert [next(decisions) for _ in range(6)] == expected()[:6]
        with pytest.raises(InputError, match=says):
            next(decisions)


def test_a_time_of_the_wrong_type_is_refused_and_the_stream_goes_on(client):
    picture, seconds = pictures()[0]
    with client.watch(**SETTINGS) as stream:
        with pytest.raises(InputError, match="Give a datetime"):
            stream.send(picture, seconds, time.time())
        with pytest.raises(InputError, match="number of seconds"):
            stream.send_offline("unplugged", None)
        assert list(stream.decide(pictures()[:2])) == expected()[:2]


def test_a_stage_is_not_taken_for_a_gateway():
    with (
        ServiceProcess("place") as stage,
        Client(stage.address) as client,
        pytest.raises(CrowdpulseError, match="another kind of service"),
    ):
        client.watch()


def test_no_gateway_is_said_at_once():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        target = f"127.0.0.1:{unanswered.getsockname()[1]}"
        with Client(target) as client, pytest.raises(UnavailableError, match=target) as caught:
            client.watch()
    assert (str(caught.value).count(target), "refused" in str(caught.value)) == (1, True)


def test_an_idle_stream_resumes_and_one_with_no_gateway_gives_up():
    with (
        ServiceProcess("--methods=place", "--idle-seconds=3") as services,
        Client(f"dns:///{services.address}", retry_seconds=2) as client,
    ):
        stream = client.watch()
        list(stream.decide(pictures()[:2]))
        until(
            lambda: metric(services, "crowdpulse_streams_ended_total", code="DEADLINE_EXCEEDED")
        )  # not too_many_pings
        assert [d.frame_index for d in stream.decide(pictures()[2:4])] == [2, 3]
        services.stop()
        with pytest.raises(UnavailableError, match="could not be resumed within 2 s"):
            list(stream.decide(pictures()[4:6]))


def test_async_streams_run_side_by_side(services):
    async def watch(client):
        async with client.watch(**SETTINGS) as stream:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(stream), 0.01)  # and loses nothing
            for picture, seconds in pictures()[:40]:
                await stream.send(picture, seconds)
            await stream.finish()
            return [decision async for decision in stream]

    async def watch_all():
        async with AsyncClient(services.address) as client:
            return await asyncio.gather(*(watch(client) for _ in range(8)))

    assert asyncio.run(watch_all()) == [expected()[:40]] * 8


@pytest.mark.parametrize("example", examples("client.md", "python"), ids=["sync", "async"])
def test_the_documented_examples_run(services, video, example):
    code = example.replace("127.0.0.1:50051", services.address).replace("learn_seconds=10", "learn_seconds=6")
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=video.parent, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r": '?\w.* usual", done.stdout)  # the reason of an event


def test_watch_is_quiet_when_its_reader_leaves(services, video):
    command = [
        sys.executable,
        "-m",
        "crowdpulse.cli",
        "watch",
        video,
        "--server",
        services.address,
        "--decisions=-",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as watch:
        assert b"STATE_LEARNING" in watch.stdout.readline()
        watch.stdout.close()
        assert (watch.stderr.read(), watch.wait()) == (b"", 0)
