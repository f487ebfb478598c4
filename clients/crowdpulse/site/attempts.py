"""Limits how fast a password can be guessed from one address."""

import ipaddress
from collections import OrderedDict

MAX_GUESSES = 10  # different wrong logins within the window
WINDOW_SECONDS = 60.0
MAX_ADDRESSES = 10_000  # past this, the one that failed longest ago is forgotten
IPV6_PREFIX_BITS = 64  # one machine can take any address of such a network


class Attempts:
    """The same wrong login counts once, so a page left open across a change of password shuts nobody out."""

    def __init__(self) -> None:
        self._guesses: OrderedDict[str, dict[int, float]] = OrderedDict()
        """By origin: the hash of each wrong login, and when it first came."""

    def wait_seconds(self, address: str, now_seconds: float) -> float:
        """Until this address may try again; 0 if it may now."""
        recent = self._recent(_origin(address), now_seconds)
        return min(recent.values()) + WINDOW_SECONDS - now_seconds if len(recent) >= MAX_GUESSES else 0.0

    def fail(self, address: str, login: str, now_seconds: float) -> None:
        origin = _origin(address)
        self._guesses[origin] = {hash(login): now_seconds} | self._recent(origin, now_seconds)
        self._guesses.move_to_end(origin)
        if len(self._guesses) > MAX_ADDRESSES:
            self._guesses.popitem(last=False)

    def _recent(self, origin: str, now_seconds: float) -> dict[int, float]:
        guesses = self._guesses.get(origin, {})
        return {guess: at for guess, at in guesses.items() if now_seconds - at < WINDOW_SECONDS}


def _origin(address: str) -> str:
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), IPV6_PREFIX_BITS), strict=False))
