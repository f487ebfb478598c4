"""Services as child processes, on this machine."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from functools import cached_property
from typing import IO, Self

from crowdpulse.errors import UnavailableError
from crowdpulse.serving.catalogue import ANY_PORT, GATEWAY

PROGRAM = (sys.executable, "-P", "-m", "crowdpulse.cli")
STOP_SECONDS = 30.0
OWN_VARIABLES = {
    f"CROWDPULSE_{name}"
    for name in ("LISTEN", "METRICS", "STAGE", "TOKEN", "TLS", "TLS_CERT", "TLS_KEY", "TLS_CA")
}
"""A child listens on loopback, so it takes none of these from its parent."""


class ServiceProcess:
    """`crowdpulse serve` with these arguments, on free ports unless they say otherwise. It ends with its parent."""

    def __init__(
        self, *arguments: str, variables: Mapping[str, str] | None = None, log: IO[bytes] | None = None
    ) -> None:
        self.name = arguments[0] if arguments and not arguments[0].startswith("-") else GATEWAY
        inherited = {name: value for name, value in os.environ.items() if name not in OWN_VARIABLES}
        self.process = subprocess.Popen(
            [*PROGRAM, "serve", "--with-parent", f"--listen={ANY_PORT}", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**inherited, **(variables or {})},
            start_new_session=True,  # so that Ctrl-C reaches the parent alone, which stops them in order
        )

    @cached_property
    def announcement(self) -> dict[str, str]:
        """Waits until it serves."""
        line = self.process.stdout.readline() if self.process.stdout else b""
        if not line:
            raise UnavailableError(f"The {self.name} service did not start. Its log has the cause.")
        return dict(json.loads(line))

    @property
    def address(self) -> str:
        return self.announcement["address"]

    def stop(self) -> None:
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            pipe.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
