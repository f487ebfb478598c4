"""Where a camera is. Its password goes to FFmpeg, and nowhere else."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from crowdpulse.errors import InputError

URL_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
DEVICE = re.compile(r"/dev/(video\d+|v4l/.+)")
# A login, a host and port, or an IPv4 address, whose scheme is missing or mistyped.
BARE_ADDRESS = re.compile(
    r"(?![A-Z]:[/\\])[^/\\]+:.*@|([\w.-]+:\d+|\d+(\.\d+){3})(/|$)|(?i:rtsps?|https?)[:;/]+[/\\]"
)
ADDRESS_ADVICE = "is not a file that exists. Start a camera's address with rtsp:// or http://."
SCHEMES = ("rtsp", "rtsps", "http", "https")


def is_live(text: str) -> bool:
    return bool(URL_SCHEME.search(text) or DEVICE.fullmatch(text))


def is_address(text: str, path: Path) -> bool:
    """Whether text that was read as this path is meant for a camera. If so, it may hold a password."""
    return bool(BARE_ADDRESS.match(text)) and not os.path.lexists(path)


@dataclass(frozen=True)
class Location:
    """A URL, a USB camera's device, or a file that stands in for a camera."""

    text: str = field(repr=False)
    user: str = ""
    password: str = field(default="", repr=False)
    transport: str = "tcp"
    """For RTSP: tcp or udp."""

    def __post_init__(self) -> None:
        if not URL_SCHEME.search(self.text):
            return
        if self.scheme not in SCHEMES:
            raise InputError(f"The source is a URL of a kind that cannot be read. Use {', '.join(SCHEMES)}.")
        try:
            parts = urlsplit(self.text)
            # With an @ further on, what looks like the host may be part of a password.
            clear = (
                parts.hostname and parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
            )
        except ValueError:
            clear = False
        if not (clear and self.text.isprintable()):
            raise InputError(
                f"The source's URL ({self.scheme}://...) has no clear host and port. If its password holds "
                "@ # / ? or %, give the user and password as separate settings."
            )

    @property
    def scheme(self) -> str:
        """Empty for a device or a file."""
        return url[1].lower() if (url := URL_SCHEME.match(self.text)) else ""

    @property
    def is_device(self) -> bool:
        return bool(DEVICE.fullmatch(self.text))

    @property
    def name(self) -> str:
        """Safe to show. A URL's path is left out too, as some cameras take their password there."""
        return f"{self.scheme}://{self._host}" if self.scheme else self.text

    @property
    def secret_url(self) -> str:
        parts = urlsplit(self.text)
        user, _, password = parts.netloc.rpartition("@")[0].partition(":")
        user, password = quote(self.user, "") or user, quote(self.password, "") or password
        login = f"{user}:{password}@" if user or password else ""
        return f"{self.scheme}://{login}{self._host}{self.text.partition('://')[2][len(parts.netloc) :]}"

    @property
    def _host(self) -> str:
        return urlsplit(self.text).netloc.rpartition("@")[2]
