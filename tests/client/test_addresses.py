import pytest

from crowdpulse.client import Security
from crowdpulse.client.addresses import Address, parse_target
from crowdpulse.errors import InputError


@pytest.mark.parametrize(
    ("target", "addresses"),
    [
        ("127.0.0.1:1", [("127.0.0.1", 1)]),
        ("dns:///motion.svc:50052", [("motion.svc", 50052)]),
        ("a:1, [::1]:2", [("a", 1), ("::1", 2)]),
    ],
)
def test_a_target_lists_addresses(target, addresses):
    assert parse_target(target) == [Address(*address) for address in addresses]


@pytest.mark.parametrize("target", ["", "host", ":1", "a:65536", "a:1,", "http://a:1", "::1:5", "a:-1"])
def test_a_bad_target_is_refused(target):
    with pytest.raises(InputError, match="Give HOST:PORT"):
        parse_target(target)


@pytest.mark.parametrize(
    ("security", "allowed"),
    [
        (Security(), False),
        (Security("token"), False),
        (Security(tls=True), False),
        (Security("token", tls=True), True),
        (Security(insecure=True), True),
    ],
)
def test_only_loopback_needs_no_guard(security, allowed):
    assert security.allows(Address("127.0.0.1", 1))
    assert security.allows(Address("0.0.0.0", 1)) == allowed


def test_the_token_is_never_shown():
    assert "hunter2" not in repr(Security("hunter2"))
    with pytest.raises(InputError) as refusal:
        Security("hunter2\n")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "port"), [("8080", 8080), (":9000", 9000), ("99999", 50051), ("gate", 50051)]
)
def test_a_port_alone_is_shown_with_a_host(typed, port):
    with pytest.raises(InputError, match=f"such as 127.0.0.1:{port}"):
        Address.parse(typed)
