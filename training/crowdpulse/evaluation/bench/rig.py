"""A real site and what stands around it, all on loopback: an RTSP server, a camera and a webhook."""

import json
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TypeVar

import av
import httpx

from crowdpulse.errors import CrowdpulseError
from crowdpulse.serving.processes import PROGRAM

PATIENCE_SECONDS = 60.0

Json = dict[str, Any]
Found = TypeVar("Found")


def wait_for(condition: Callable[[], Found], what: str = "The wait") -> Found:
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        if time.monotonic() > give_up_at:
            raise CrowdpulseError(f"{what} took more than {PATIENCE_SECONDS:g} s.")
        time.sleep(0.05)
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def local_server(command: list[str], port: int, folder: Path) -> Iterator[int]:
    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            wait_for(listening, f"Starting {command[0]}")
            yield port
        finally:
            process.kill()


@contextmanager
def rtsp_server(mediamtx: str, folder: Path, **more: object) -> Iterator[int]:
    """Gives its port."""
    port, file = free_port(), folder.absolute() / "mediamtx.yml"
    settings = {"rtspAddress": f"127.0.0.1:{port}", "rtspTransports": ["tcp"], "paths": {"all_others": {}}}
    file.write_text(json.dumps(settings | dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | more))
    with local_server([mediamtx, str(file)], port, folder):
        yield port


@contextmanager
def published(video: Path, url: str) -> Iterator[float]:
    """Plays the video to an RTSP server, once. Gives the time.time() at which its first frame was due."""
    stopped = threading.Event()
    with av.open(f"file:{video}") as source, av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        output.start_encoding()
        began_at = time.time()

        def play() -> None:
            with suppress(av.FFmpegError):  # the server has gone
                for packet in source.demux(video=0):
                    due_at = began_at + float((packet.dts or 0) * (packet.time_base or 0))
                    if not packet.size or stopped.wait(due_at - time.time()):
                        return
                    packet.stream = stream
                    output.mux(packet)

        player = threading.Thread(target=play, daemon=True)
        player.start()
        try:
            yield began_at
        finally:
            stopped.set()
            player.join()


@dataclass(frozen=True)
class Delivery:
    time: float
    path: str
    headers: dict[str, str]
    body: bytes

    @property
    def alert(self) -> Json:
        return dict(json.loads(self.body))


class WebhookServer(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.received: list[Delivery] = []
        self.status: Callable[[Delivery], int] = lambda delivery: 204


class _Handler(BaseHTTPRequestHandler):
    server: WebhookServer

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        delivery = Delivery(time.time(), self.path, dict(self.headers), body)
        status = self.server.status(delivery)
        if httpx.codes.is_success(status):
            self.server.received.append(delivery)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def webhook_receiver(port: int = 0) -> Iterator[WebhookServer]:
    with WebhookServer(port) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def running_site(folder: Path, settings: Json) -> Iterator[tuple["subprocess.Popen[str]", httpx.Client]]:
    """The command, with its file, data, profiles and log in the folder, and a client of its page."""
    file, log = folder / "site.yaml", folder / "site.log"
    file.write_text(json.dumps({"listen": "127.0.0.1:0", "store": "store"} | settings))
    command = [*PROGRAM, "site", str(file)]
    with (
        log.open("a") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            assert process.stdout is not None
            if not (ready := process.stdout.readline()):
                raise CrowdpulseError(f"The site did not start. {log.read_text().strip()}")
            with httpx.Client(base_url=ready.split()[-1], trust_env=False, timeout=PATIENCE_SECONDS) as page:
                yield process, page
        finally:
            process.terminate()


def camera_states(page: httpx.Client) -> list[Json]:
    return list(page.get("/api/site").json()["cameras"])
