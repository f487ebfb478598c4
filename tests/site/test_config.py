import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.errors import InputError
from crowdpulse.site import alerts
from crowdpulse.site.config import Camera, Site, read_site
from crowdpulse.site.templates import Template

ROOT = Path(__file__).parents[2]
CAMERA = "cameras: [{id: a, source: a.mp4}]\n"
BOMB = "a: &a [x, x]\n" + "".join(
    f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


def site_of(folder, text):
    (folder / "site.yaml").write_text(text)
    return read_site(folder / "site.yaml")


def test_the_example_is_read(monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", "a: #b ${c}")
    monkeypatch.setenv("WEBHOOK_SECRET", "hush")
    site = read_site(ROOT / "examples" / "site.yaml")
    assert [camera.location.password for camera in site.cameras] == ["a: #b ${c}"] * 2
    assert [(zone.name, zone.ignored) for zone in site.cameras[0].zone_messages()] == [
        ("Road", False),
        ("", True),
    ]
    assert site.data == ROOT / "examples" / "data"
    assert "hush" not in repr(site)


def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path):
    assert site_of(tmp_path, "cameras: [{id: a, source: ~old.mp4}]").cameras[0].source == str(
        tmp_path / "~old.mp4"
    )


def test_the_manual_names_every_key():
    manual = (ROOT / "docs" / "site.md").read_text()
    assert [key for key in (*Site.model_fields, *Camera.model_fields) if f"`{key}`" not in manual] == []


def test_values_stay_as_typed_and_cameras_share_defaults(tmp_path):
    text = """
        defaults: {password: 0123, sensitivity: 2, labels: {floor: 1, open: no}}
        cameras:
          - {id: 007, source: a.mp4, loop: yes, labels: {floor: 2}, name: "$${x}"}
          - {id: no, source: /b.mp4, password: 12:30, sensitivity: }
        webhooks:
    """
    first, second = site_of(tmp_path, text.rstrip()).cameras
    assert (first.id, first.name, first.location.password, first.loop) == ("007", "${x}", "0123", True)
    assert (first.labels, first.source) == ({"floor": "2", "open": "no"}, str(tmp_path / "a.mp4"))
    assert (second.id, second.location.password, second.sensitivity) == ("no", "12:30", 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cameras is missing"),
        ("- a", "should be a set of keys"),
        ("cameras: []", "cameras should have at least 1"),
        ("cameras: [{id: a}]", "cameras[0].source is missing"),
        ("cameras: [{id: a/b, source: a}]", "cameras[0].id cannot be used"),
        ("cameras: [{id: a, source: a}, {id: a, source: b}]", "the id a twice"),
        ("cameras: [{id: a, source: a, sensitivty: 2}]", "Did you mean sensitivity?"),
        ("cameras: [{id: a, source: a, sensitivity: 99}]", "cameras[0].sensitivity should be less"),
        ("cameras: [{id: a, source: a, learn_seconds: nan}]", "cameras[0].learn_seconds should be a finite"),
        ("cameras: [{id: a, source: a, password:secret}]", "unknown key, password"),
        ("cameras: [{id: a, source: 'rtsp://u:secret#@h/'}]", "cameras[0].source cannot be used"),
        ("cameras: [{id: a, source: 'u:secret@h/stream'}]", "cameras[0].source is not a file"),
        ("cameras: [{id: a, source: 'rtsp:/u:secret@h'}]", "Start a camera's address with rtsp://"),
        ("cameras: [{id: a, source: '192.0.2.7/password=secret'}]", "cameras[0].source is not a file"),
        ("cameras: [{id: a, source: a, ignore: [[[0, 0], [640, 0], [0, 1]]]}]", "ignore[0][1][0] is outside"),
        ("cameras: [{id: a, source: a, password: *secret}]", "line 1 is not valid YAML"),
        ("cameras: [{id: a, source: a, password: !secret x}]", "line 1 is not valid YAML"),
        (
            "cameras: [{id: a, source: '${NO_SUCH}'}]",
            "cameras[0].source needs the environment variable NO_SUCH",
        ),
        (CAMERA + CAMERA, "line 2 is not valid YAML (this key is given twice)"),
        (CAMERA + "defaults: {sensitivity: x}", "defaults.sensitivity should be"),
        (CAMERA + "listen: 0.0.0.0:8080", "needs a login"),
        (CAMERA + "listen: 8080", "listen cannot be used"),
        (CAMERA + "login: {user: a, password: secret}", "login.password should have at least 8"),
        (CAMERA + "tls_cert: a.pem", "only one of tls_cert and tls_key"),
        (CAMERA + "webhooks: [{url: hooks.example/secret}]", "webhooks[0].url is not a web address"),
        (CAMERA + "webhooks: [{url: 'http://h', body: '{{ txt }}'}]", "'txt' is undefined"),
        (
            CAMERA + "webhooks: [{url: 'http://h', body: '{{ text }}'}]",
            "webhooks[0].body cannot be used. It is not JSON",
        ),
        (CAMERA + "webhooks: [{url: 'http://h', headers: {A: \"secret\\n\"}}]", "webhooks[0].headers holds"),
        (CAMERA + "mqtt: {host: h, topic: 'a/#'}", "mqtt.topic"),
        (BOMB, "too many values"),
        ("a: &a [*a]", "too many values"),
        ("a: \x00", "not YAML text"),
    ],
)
def test_an_error_is_one_line_that_names_the_key_and_no_secret(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        site_of(tmp_path, text)
    assert not re.search("secret|\n", str(caught.value).removeprefix(str(tmp_path)))


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.text())
def test_any_name_stays_text_in_a_json_body(name):
    alert = alerts.health_alert("", {"id": "a", "name": name}, "blind", "")
    body = '{"a": "{{ camera.name }}", "b": {{ camera.name | tojson }}, "c": {{ camera }}, "d": "{{ event.kind }}"}'
    expected = {"a": name, "b": name, "c": alert["camera"], "d": ""}
    assert json.loads(Template(body, "application/json").render(alert)) == expected


@pytest.mark.parametrize(
    ("content_type", "expected"),
    [
        ("text/plain", "<a&b>"),
        ("text/xml", "&lt;a&amp;b&gt;"),
        ("application/x-www-form-urlencoded", "%3Ca%26b%3E"),
    ],
)
def test_values_are_escaped_for_the_content_type(content_type, expected):
    assert Template("{{ text }}", content_type).render({"text": "<a&b>"}) == expected
