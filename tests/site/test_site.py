"""One real site, which has seen one incident over RTSP, with a real broker, receiver and browser."""

import hmac
import json
import socket
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cache
from types import SimpleNamespace

import psutil
import pytest
from paho.mqtt import client as paho
from playwright.sync_api import expect, sync_playwright

from crowdpulse.artifacts import Store
from crowdpulse.evaluation.bench.rig import (
    free_port,
    local_server,
    published,
    running_site,
    wait_for,
    webhook_receiver,
)
from crowdpulse.gateway.profile import Profile
from crowdpulse.video.sources import open_source
from tests import scenes
from tests.video.cameras import PASSWORD, USER

NAME = '<img src=x onerror="document.title=1"> & "Gate"'
LOGIN = ("operator", "pässword: 1")
expect.set_options(timeout=60_000)


@contextmanager
def broker(program, folder):
    """Its port, and every (topic, text) that it carries."""
    port, heard, subscribed = free_port(), [], []
    (folder / "mosquitto.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with local_server([program("mosquitto"), "-c", "mosquitto.conf"], port, folder):
        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, message: heard.append((message.topic, message.payload.decode()))
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", port)
        client.subscribe("#", 1)
        client.loop_start()
        wait_for(lambda: subscribed)
        yield port, heard
        client.disconnect()
        client.loop_stop()


def alerts(receiver, prefix, path="/hook"):
    return [d.alert for d in receiver.received if d.path == path and d.alert["type"].startswith(prefix)]


def cameras(api):
    return {camera["id"]: camera for camera in api.get("/api/site").json()["cameras"]}


def edit(site, change):
    file = site.folder / "site.yaml"
    settings = json.loads(file.read_text())
    change(settings)
    file.write_text(json.dumps(settings))


@pytest.fixture(scope="module")
def site(program, rtsp, filmed, tmp_path_factory):
    folder, incident, calm = tmp_path_factory.mktemp("site"), filmed(2, 22), filmed(0, 12)
    with ExitStack() as stack:
        receiver = stack.enter_context(webhook_receiver())
        mqtt_port, heard = stack.enter_context(broker(program, folder))
        dead = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        settings = {
            "workers": 1,
            "login": {"user": LOGIN[0], "password": LOGIN[1]},
            "public_url": "https://site.example",
            "defaults": {"user": USER, "password": PASSWORD, "learn_seconds": 5},
            "cameras": [
                {"id": "dead", "source": f"rtsp://127.0.0.1:{dead.getsockname()[1]}/"},
                {
                    "id": "gate",
                    "name": NAME,
                    "source": f"{rtsp}/gate",
                    "labels": {"floor": "1"},
                    "zones": [{"name": "<b>Hall", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}],
                },
                {"id": "yard", "source": str(calm), "loop": True, "sensitivity": 0.1},
            ],
            "webhooks": [
                {"url": receiver.url, "secret": "key"},
                {"url": f"{receiver.url}/chat", "types": ["event.started"], "body": '{"said": "{{ text }}"}'},
            ],
            "mqtt": {"host": "127.0.0.1", "port": mqtt_port},
            "heartbeat_seconds": 1,
            "health_seconds": 1,
        }
        process, api = stack.enter_context(running_site(folder, settings))
        api.auth = LOGIN
        wait_for(lambda: cameras(api)["yard"]["state"] == "learning")
        with published(incident, f"{rtsp}/gate"):
            ended = wait_for(lambda: alerts(receiver, "event.ended"))[0]
        event_path = f"/api/events/{ended['event']['id']}"
        wait_for(
            lambda: api.get(event_path).json()["has_clip"] and cameras(api)["gate"]["state"] == "offline"
        )
        yield SimpleNamespace(
            folder=folder, api=api, process=process, receiver=receiver, heard=heard, event_path=event_path
        )


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, site):
    """It may raise no error, and ask nothing of another host."""
    home, faults = str(site.api.base_url), []
    login = {"username": LOGIN[0], "password": LOGIN[1]}
    with browser.new_context(base_url=home, http_credentials=login) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: home in request.url or faults.append(request.url))
        yield page
    assert faults == []


def test_an_incident_gives_one_start_and_one_end_everywhere(site):
    start, end = alerts(site.receiver, "event")
    assert [start["type"], end["type"], end["event"]["interrupted"]] == [
        "event.started",
        "event.ended",
        False,
    ]
    assert start["event"]["start_time"] == end["event"]["start_time"] < end["event"]["end_time"]
    assert start["camera"] == {"id": "gate", "name": NAME, "labels": {"floor": "1"}}
    assert (start["version"], end["event"]["zones"]) == (1, ["<b>Hall"])
    assert start["event"]["url"] == f"https://site.example/#event/{start['event']['id']}"
    assert [json.loads(text) for topic, text in site.heard if topic == "crowdpulse/cameras/gate/event"] == [
        start,
        end,
    ]
    assert [d.alert for d in site.receiver.received if d.path == "/hook/chat"] == [{"said": start["text"]}]


def test_webhooks_are_signed(site):
    delivery = next(d for d in site.receiver.received if d.path == "/hook")
    signed = f"{delivery.headers['Crowdpulse-Timestamp']}.".encode() + delivery.body
    assert (
        delivery.headers["Crowdpulse-Signature"] == f"sha256={hmac.new(b'key', signed, 'sha256').hexdigest()}"
    )
    assert delivery.headers["Crowdpulse-Id"] == delivery.alert["id"]


def test_health_and_heartbeats_tell_of_cameras_that_cannot_see(site):
    def healths(camera_id):
        return [
            a["health"]["status"] for a in alerts(site.receiver, "camera") if a["camera"]["id"] == camera_id
        ]

    wait_for(lambda: healths("gate")[-2:] == ["watching", "offline"])
    assert healths("dead") == ["offline"]
    counts = {"watching": 1, "learning": 0, "blind": 0, "offline": 2, "muted": 0}
    wait_for(lambda: alerts(site.receiver, "heartbeat")[-1]["counts"] == counts)
    assert ("crowdpulse/status", "online") in site.heard


def test_the_password_is_nowhere(site):
    texts = [site.api.get(path).content for path in ("/api/site", "/api/cameras/dead", "/api/cameras/gate")]
    texts += [(site.folder / name).read_bytes() for name in ("site.log", "data/site.sqlite")]
    assert b"s3c" not in b"".join(texts + [delivery.body for delivery in site.receiver.received])


@pytest.mark.parametrize(
    ("method", "path", "sent", "status"),
    [
        ("GET", "/healthz", {"auth": None}, 200),
        ("GET", "/", {"auth": None}, 401),
        ("GET", "/api/site", {"auth": (LOGIN[0], "wrong")}, 401),
        ("GET", "/", {"headers": {"Sec-Fetch-Site": "cross-site"}}, 200),
        ("GET", "/api/site", {"headers": {"Sec-Fetch-Site": "cross-site"}}, 403),
        ("POST", "/api/cameras/gate/mute", {"json": {"seconds": 5}}, 405),
        ("PUT", "/api/cameras/gate/mute", {"json": {"seconds": 1e9}}, 400),
        ("PUT", "/api/cameras/gate/mute", {"content": b"\xff{"}, 400),
        ("PUT", "/api/cameras/gate/zones", {"content": bytes(2**20 + 1)}, 413),
        (
            "PUT",
            "/api/cameras/gate/zones",
            {"json": {"zones": [{"name": "<b>Hall", "polygon": [[0, 0]] * 3}]}},
            400,
        ),
        ("PUT", "/api/cameras/gate/zones", {"json": {"ignore": [[[0, 0], [1, 0], [1, 1], [0, 1]]]}}, 400),
        ("GET", "/api/cameras/none", {}, 404),
        ("GET", "/api/cameras/dead/picture.jpg", {}, 204),
        ("GET", "/api/events?limit=x", {}, 400),
        ("GET", "/api/events/..%2Fsite.sqlite/clip.mp4", {}, 404),
    ],
)
def test_the_api_refuses_what_it_should(site, method, path, sent, status):
    response = site.api.request(method, path, **sent)
    assert response.status_code == status
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_shows_every_camera_as_it_is_and_its_name_as_text(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("/")
    expect(page.locator(".tile .state")).to_have_text(["offline", "offline", "normal"])
    expect(page.locator(".tile[data-id=gate] b")).to_have_text(NAME)
    expect(page.locator(".tile img[src]")).to_have_count(1)
    expect(page.locator("#events li")).to_contain_text(["in <b>Hall"])
    expect(page.get_by_text("Slow crushes are not detected")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_page_withdraws_its_verdicts_when_the_site_is_silent(page):
    page.goto("/")
    expect(page.locator(".tile.normal")).to_have_count(1)
    page.context.set_offline(True)
    expect(page.locator(".tile .state")).to_have_text(["unknown"] * 3)
    expect(page.locator(".tile img[src]")).to_have_count(0)
    expect(page.get_by_role("alert")).to_contain_text("not answering")


def test_a_camera_is_muted_and_given_a_zone_with_the_mouse(page, site):
    page.goto("/#camera/yard")
    expect(page.locator("#camera-picture[src]")).to_be_visible()
    page.get_by_label("Show what is usual").check()
    expect(page.locator("#usual rect").first).to_be_visible()
    page.locator("#mute").select_option("900")
    expect(page.locator("#unmute")).to_be_visible()
    assert cameras(site.api)["yard"]["muted_until"]
    page.locator("#unmute").click()
    page.get_by_text("Draw a zone").click()
    box, corners = page.locator("#stage").bounding_box(), [(0.1, 0.1), (0.5, 0.1), (0.3, 0.4)]
    for x, y in corners:
        page.locator("#stage").click(position={"x": x * box["width"], "y": y * box["height"]})
    page.locator("#zone-name").fill("<i>Road")
    page.get_by_label("fast mover").check()
    page.get_by_text("Save zone").click()
    expect(page.locator("#zone-labels")).to_have_text("<i>Road")
    (zone,) = site.api.get("/api/cameras/yard").json()["drawn_zones"]["zones"]
    assert (zone["polygon"], zone["mute"]) == ([pytest.approx(c, abs=0.01) for c in corners], ["fast_mover"])
    page.get_by_text("Remove").click()
    expect(page.locator("#zones polygon")).to_have_count(0)


def test_a_clip_plays_and_teaches_a_false_alarm_that_can_be_undone(page, site, filmed):
    def alarms_with_the_saved_profile():
        return alarms_with(profiles.current("gate"))

    @cache
    def alarms_with(version):
        profile = Profile.from_artifact(profiles.load("gate", version), "gate")
        with open_source(str(filmed(10, 17))) as source:
            return len(scenes.events(scenes.watch(source.frames(), profile)))

    profiles = Store(str(site.folder / "store")).profiles
    page.goto("/#events")
    page.locator("#events a").last.click()
    video, event = page.locator("video"), site.api.get(site.event_path).json()
    wait_for(lambda: video.evaluate("video => video.videoWidth && video.currentTime > 0.2"))
    lasted = datetime.fromisoformat(event["end_time"]) - datetime.fromisoformat(event["start_time"])
    assert video.evaluate("video => video.duration") == pytest.approx(5 + lasted.total_seconds(), abs=0.6)
    page.get_by_role("button", name="Acknowledge", exact=True).click()
    wait_for(lambda: site.api.get(site.event_path).json()["acknowledged"])
    edit(site, lambda settings: settings["cameras"][1].update(source=str(filmed(0, 12)), loop=True))
    for button, note, alarms in [
        ("Mark as a false", "now takes", 0),
        ("Undo false alarm", "can be undone", 1),
    ]:
        with page.expect_response("**/false-alarm"):
            page.get_by_role("button", name=button).click()
        wait_for(lambda: site.api.get(site.event_path).json()["lesson"] in ("", "taught"))
        expect(page.locator("#event-note")).to_contain_text(note)
        wait_for(lambda alarms=alarms: alarms_with_the_saved_profile() == alarms)


def test_an_edit_disturbs_no_other_camera_and_a_bad_one_changes_nothing(site, filmed):
    file = site.folder / "site.yaml"
    settings, before = json.loads(file.read_text()), cameras(site.api)["yard"]["counts"]["analysed_frames"]
    file.write_text("cameras: [{id: a}]")
    assert "cameras[0].source" in wait_for(lambda: site.api.get("/api/site").json()["problems"])[0]
    settings["cameras"][0] = {"id": "new", "source": str(filmed(0, 12))}
    file.write_text(json.dumps(settings | {"workers": 2}))
    wait_for(lambda: cameras(site.api).get("new", {}).get("state") == "learning")
    assert cameras(site.api).keys() == {"new", "gate", "yard"}
    assert cameras(site.api)["yard"]["counts"]["analysed_frames"] > before
    assert site.api.get("/api/site").json()["problems"] == [
        "Restart the site to apply the change of workers."
    ]


def test_a_worker_that_dies_is_replaced(site):
    (worker,) = [
        c for c in psutil.Process(site.process.pid).children() if "spawn_main" in " ".join(c.cmdline())
    ]
    before = cameras(site.api)["yard"]["counts"]["analysed_frames"]
    worker.kill()
    wait_for(
        lambda: (
            (yard := cameras(site.api)["yard"])["state"] == "normal"
            and yard["counts"]["analysed_frames"] < before
        )
    )


def test_no_alert_is_lost_when_the_receiver_is_down_and_the_site_is_killed(site, program, filmed, tmp_path):
    port = free_port()
    Store(str(tmp_path / "store")).profiles.save(
        "gate", Store(str(site.folder / "store")).profiles.load("gate")
    )
    settings = {"webhooks": [{"url": f"http://127.0.0.1:{port}/hook"}], "clips": {"enabled": False}}
    with broker(program, tmp_path) as (mqtt_port, heard):
        settings["mqtt"] = {"host": "127.0.0.1", "port": mqtt_port}
        with running_site(
            tmp_path, settings | {"cameras": [{"id": "gate", "source": str(filmed(11, 22))}]}
        ) as run:
            process, api = run
            (event,) = wait_for(lambda: api.get("/api/events").json()["events"])
            assert api.get("/api/site", headers={"Host": "rebound.example"}).status_code == 403
            workers = psutil.Process(process.pid).children()
            process.kill()
        wait_for(lambda: ("crowdpulse/status", "offline") in heard)
        wait_for(lambda: not any(map(is_running, workers)))
        later = settings | {"cameras": [{"id": "gate", "source": "gone.mp4"}]}
        with running_site(tmp_path, later) as (process, api):
            wait_for(lambda: any(r["problem"] for r in api.get("/api/site").json()["receivers"]))
            with webhook_receiver(port) as receiver:
                wait_for(lambda: alerts(receiver, "event.ended"))
    assert [a["id"] for a in alerts(receiver, "event")] == [f"{event['id']}.started", f"{event['id']}.ended"]
    assert process.returncode == 0
    assert not (tmp_path / "data" / "clips").exists()


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
