"""`watch` on a live camera, `site --check`, and a site on a gateway."""

import json
import re
import signal
import subprocess
import sys

import cv2
import pytest

from crowdpulse.artifacts import Store
from crowdpulse.evaluation.bench.rig import free_port, running_site, wait_for
from crowdpulse.serving.processes import ServiceProcess
from crowdpulse.video.sources import open_source
from tests import scenes
from tests.video.cameras import PASSWORD, USER, mjpeg_camera

PROGRAM = [sys.executable, "-m", "crowdpulse.cli"]
METHODS = ["hosf", "place"]


@pytest.fixture(scope="module")
def store(filmed, tmp_path_factory):
    """It has a profile for each camera of these tests."""
    store = Store(str(tmp_path_factory.mktemp("store")))
    with open_source(str(filmed(0, 12))) as source:
        profile = scenes.learned(source.frames(), learn_seconds=8, methods=METHODS)
    for camera_id in ("embedded", "remote", "site"):
        store.profiles.save(camera_id, profile.to_artifact())
    return store


@pytest.fixture(scope="module")
def gateway(store):
    options = ("--log-level=warning", "--deadline-seconds=20", f"--store={store.location}")
    with ServiceProcess(*options, f"--methods={','.join(METHODS)}") as services:
        yield services.address


@pytest.mark.parametrize("way", ["embedded", "remote"])
def test_watch_tells_of_a_live_event_as_it_happens_and_ends_cleanly(way, request, filmed, store, tmp_path):
    (tmp_path / "zones.yaml").write_text("zones: [{name: Hall, polygon: [[0, 0], [1, 0], [1, 1], [0, 1]]}]")
    where = (
        f"--server={request.getfixturevalue('gateway')}" if way == "remote" else f"--store={store.location}"
    )
    options = [where, f"--camera={way}", f"--user={USER}", f"--password={PASSWORD}", "--zones=zones.yaml"]
    options += [f"--methods={','.join(METHODS)}", "--report=r.html", "--decisions=d.jsonl"]
    with open_source(str(filmed(11, 22))) as source:
        jpegs = [cv2.imencode(".jpg", frame.grey())[1].tobytes() for frame in source.frames()]
    decisions, pipes = (
        tmp_path / "d.jsonl",
        {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True},
    )
    with mjpeg_camera(jpeg=lambda index: jpegs[index % len(jpegs)]) as server:
        command = [*PROGRAM, "watch", f"http://127.0.0.1:{server.server_port}/", *options]
        with subprocess.Popen(command, cwd=tmp_path, **pipes) as watch:
            try:
                wait_for(lambda: decisions.exists() and "PHASE_START" in decisions.read_text())
                assert " in Hall: " in watch.stdout.readline()
            finally:
                watch.send_signal(signal.SIGINT)
            output, errors = watch.stdout.read(), watch.stderr.read()
    assert (watch.returncode, "1 event in" in output) == (0, True)
    report, lines = (
        (tmp_path / "r.html").read_text(),
        [json.loads(line) for line in decisions.read_text().splitlines()],
    )
    assert " in Hall" in report
    assert "interrupted" not in report
    text = re.sub(r"data:image/jpeg;base64,[A-Za-z0-9+/=]+", "", report)  # a snapshot can spell anything
    assert "s3c" not in output + errors + text
    assert [line["frame_index"] for line in lines] == list(range(len(lines)))
    assert store.profiles.current(way) > 1


def test_watch_says_at_once_that_a_camera_cannot_be_reached():
    address = f"127.0.0.1:{free_port()}"
    result = subprocess.run(
        [*PROGRAM, "watch", f"rtsp://a:s3c@{address}/s3c"], capture_output=True, text=True
    )
    expected = f"crowdpulse: rtsp://{address} gives no video: it refused the connection. Check the source.\n"
    assert (result.returncode, result.stderr) == (1, expected)


def test_check_tries_every_camera_and_draws_them(tmp_path):
    with mjpeg_camera() as server:
        cameras = [
            {
                "id": "good",
                "source": f"http://127.0.0.1:{server.server_port}/",
                "user": USER,
                "password": PASSWORD,
            },
            {"id": "bad", "source": "missing.mp4"},
        ]
        (tmp_path / "site.yaml").write_text(json.dumps({"cameras": cameras}))
        result = subprocess.run(
            [*PROGRAM, "site", tmp_path / "site.yaml", "--check"], capture_output=True, text=True
        )
    good, bad, _ = result.stdout.splitlines()
    assert (result.returncode, good) == (1, "ok      good: 128x96")
    assert bad == f"FAILED  bad: {tmp_path / 'missing.mp4'} does not exist. Check the path."
    assert cv2.imread(str(tmp_path / "data" / "contact-sheet.jpg")).shape == (300, 960, 3)


def test_a_site_on_a_gateway_alarms_and_learns_a_false_alarm(gateway, filmed, store, tmp_path):
    camera = {"id": "site", "source": str(filmed(11, 16)), "methods": METHODS}
    with running_site(tmp_path, {"server": gateway, "cameras": [camera]}) as (_, api):
        (event,) = wait_for(
            lambda: [e for e in api.get("/api/events").json()["events"] if e["has_clip"] and e["end_time"]]
        )
        assert event["interrupted"]
        assert (
            api.put(f"/api/events/{event['id']}/false-alarm", json={"value": True}).json()["lesson"]
            == "teaching"
        )
        wait_for(lambda: api.get(f"/api/events/{event['id']}").json()["lesson"] != "teaching")
        assert api.get(f"/api/events/{event['id']}").json()["lesson"] == "taught"
        assert api.get("/api/cameras/site").json()["detail"] == "its recording has ended"
    assert not (tmp_path / "store").exists()
