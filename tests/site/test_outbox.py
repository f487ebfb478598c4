from contextlib import closing, contextmanager

import pytest

from crowdpulse.errors import InputError
from crowdpulse.evaluation.bench.rig import free_port, wait_for, webhook_receiver
from crowdpulse.site import alerts, ledger, outbox
from crowdpulse.site.config import Site
from crowdpulse.site.ledger import Ledger
from crowdpulse.site.outbox import Outbox
from crowdpulse.site.receivers import receivers_of


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(outbox, "PAUSE_SECONDS", (0.02, 0.05))
    monkeypatch.setattr(ledger, "RETRY_SECONDS", 0)


def alert(name):
    return alerts.health_alert("site", {"id": "a", "name": name}, "blind", "")


def names(receiver):
    return [delivery.alert["camera"]["name"] for delivery in receiver.received]


@contextmanager
def sending(folder, *urls):
    site = Site(cameras=[{"id": "a", "source": "a"}], webhooks=[{"url": url} for url in urls])
    with closing(Ledger(folder)) as book, closing(Outbox(book)) as box:
        with book.transaction():
            box.set_receivers(receivers_of(site))
        yield box, book


def test_a_failing_receiver_gets_everything_in_order_and_holds_no_other_up(tmp_path):
    with webhook_receiver() as failing, webhook_receiver() as well:
        failing.status = lambda delivery: 503
        with sending(tmp_path, failing.url, well.url) as (box, _):
            for name in "abc":
                box.send(alert(name))
            wait_for(lambda: names(well) == list("abc") and "503" in box.to_json()[0]["problem"])
            failing.status = lambda delivery: 200
            wait_for(lambda: not box.to_json()[0]["problem"] and len(failing.received) == 3)
    assert names(failing) == list("abc")


def test_an_alert_that_is_refused_waits_without_blocking_later_ones(tmp_path):
    with webhook_receiver() as receiver, sending(tmp_path, receiver.url) as (box, _):
        receiver.status = lambda delivery: 400 if b"bad" in delivery.alert["text"].encode() else 200
        box.send(alert("bad"))
        box.send(alert("good"))
        wait_for(lambda: names(receiver) == ["good"] and box.to_json()[0]["waiting"] == 1)
        assert "400" in box.to_json()[0]["problem"]


def test_alerts_outlive_a_restart_but_heartbeats_and_the_url_do_not(tmp_path, caplog):
    port = free_port()
    url = f"http://127.0.0.1:{port}/secret"
    with sending(tmp_path, url) as (box, _):
        box.send(alerts.heartbeat_alert("site", {}))
        box.send(alert("kept"))
        wait_for(lambda: box.to_json()[0]["problem"])
    assert b"secret" not in (tmp_path / "site.sqlite").read_bytes() + caplog.text.encode()
    with webhook_receiver(port) as receiver:
        for _ in range(2):
            with sending(tmp_path, url):
                wait_for(lambda: receiver.received)
    assert names(receiver) == ["kept"]


def test_a_full_disk_stops_no_alert_and_is_caught_up_with(tmp_path):
    with webhook_receiver() as receiver, sending(tmp_path, receiver.url) as (box, book):
        book._database.execute("PRAGMA max_page_count = 1")
        book.write("events", "one", {"kept": True})
        box.send(alert("through"))
        wait_for(lambda: names(receiver) == ["through"])
        assert "disk is full" in book.problem
        with book.lock:
            book._database.execute("PRAGMA max_page_count = 1000")
    with closing(Ledger(tmp_path)) as book:
        assert (book.read("events"), book.read("alerts")) == ({"one": {"kept": True}}, {})


def test_a_second_site_on_one_folder_is_refused(tmp_path):
    with closing(Ledger(tmp_path)), pytest.raises(InputError, match="Another site"):
        Ledger(tmp_path)
