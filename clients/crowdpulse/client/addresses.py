"""Where services are: HOST:PORT, or several with commas between."""

import ipaddress
import re
import reprlib
import socket
from dataclasses import dataclass

from crowdpulse.errors import InputError, UnavailableError

HOST_AND_PORT = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9_.-]+)):([0-9]{1,5})")
PORT_ALONE = re.compile(r":?[1-5]?[0-9]{1,4}")
MAX_PORT = 65535


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @staticmethod
    def parse(text: str) -> "Address":
        match = HOST_AND_PORT.fullmatch(text.strip())
        if match is None or int(match[3]) > MAX_PORT:
            port = text.strip().lstrip(":") if PORT_ALONE.fullmatch(text.strip()) else 50051
            raise InputError(
                f"{reprlib.repr(text)} is not an address. Give HOST:PORT, such as 127.0.0.1:{port}."
            )
        return Address(match[1] or match[2], int(match[3]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def resolve(self) -> list["Address"]:
        """Every numeric address that the host has now."""
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise UnavailableError(f"The host {self.host} cannot be found. Check its name.") from None
        return [Address(str(entry[4][0]), self.port) for entry in found]

    @property
    def is_loopback(self) -> bool:
        return all(ipaddress.ip_address(address.host).is_loopback for address in self.resolve())


def parse_target(target: str) -> list[Address]:
    """A name stands for all of its addresses, with or without gRPC's `dns:///` before it."""
    return [Address.parse(part.strip().removeprefix("dns:///")) for part in target.split(",")]
