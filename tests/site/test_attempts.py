import pytest

from crowdpulse.evaluation.bench.rig import running_site
from crowdpulse.site import attempts as limits
from crowdpulse.site.attempts import MAX_GUESSES, Attempts


def guessed(address, logins):
    attempts = Attempts()
    for second, login in enumerate(logins):
        attempts.fail(address, str(login), second)
    return attempts


@pytest.mark.parametrize(
    ("logins", "now_seconds", "wait_seconds"),
    [(range(0), 0, 0), (range(9), 10, 0), (range(10), 10, 50), (range(10), 60, 0), ([7] * 30, 30, 0)],
)
def test_ten_different_guesses_in_a_minute_bring_a_wait(logins, now_seconds, wait_seconds):
    assert guessed("192.0.2.1", logins).wait_seconds("192.0.2.1", now_seconds) == wait_seconds


@pytest.mark.parametrize(
    ("guesser", "other", "waits"),
    [
        ("192.0.2.1", "192.0.2.2", False),
        ("192.0.2.1", "::ffff:192.0.2.1", True),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", False),
        ("2001:db8::1", "2001:db8::2", True),
        ("2001:db8::1", "2001:db8:0:1::1", False),
        ("fe80::1%eth0", "fe80::2%eth0", True),
    ],
)
def test_only_the_guesser_waits(guesser, other, waits):
    assert bool(guessed(guesser, range(MAX_GUESSES)).wait_seconds(other, 10)) == waits


def test_the_addresses_that_are_kept_have_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ADDRESSES", 1)
    attempts = guessed("192.0.2.1", range(MAX_GUESSES))
    attempts.fail("192.0.2.2", "wrong", 10)
    assert not attempts.wait_seconds("192.0.2.1", 10)


def test_the_site_refuses_even_the_right_password_after_too_many_wrong_ones(tmp_path, filmed):
    login = {"user": "operator", "password": "a long password"}
    settings = {"login": login, "cameras": [{"id": "gate", "source": str(filmed(0, 2))}]}
    with running_site(tmp_path, settings) as (_, page):

        def status(password):
            return page.get("/api/site", auth=password and ("operator", password)).status_code

        assert {status(None) for _ in range(2 * MAX_GUESSES)} == {401}
        for number in range(MAX_GUESSES):
            assert (status(login["password"]), status(f"wrong {number}")) == (200, 401)
        refused = page.get("/api/site", auth=tuple(login.values()))
        assert refused.status_code == 429
        assert f"Try again in {refused.headers['Retry-After']} s" in refused.json()["error"]
        assert page.get("/healthz").status_code == 200
