"""Cameras on loopback that misbehave on request."""

import base64
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import cv2

from crowdpulse.evaluation.bench.rig import PATIENCE_SECONDS
from crowdpulse.video.base import MissingFrame
from tests.video.clips import picture

USER, PASSWORD = "viewer", "s3c@r#e/t?%41 +é"
RTSP_USERS = [
    {"user": "any", "permissions": [{"action": "publish"}]},
    {
        "user": USER,
        "pass": "sha256:" + base64.b64encode(sha256(PASSWORD.encode()).digest()).decode(),
        "permissions": [{"action": "read"}],
    },
]


def read_until(source, wanted):
    """The source's next frames, up to the first that is wanted."""
    frames, give_up_at = [], time.monotonic() + PATIENCE_SECONDS
    for frame in source.frames():
        frames.append(frame)
        if wanted(frame):
            return frames
        assert time.monotonic() < give_up_at, f"the frame never came: {frame}"
    raise AssertionError("the source ended")


def is_picture(frame):
    return not isinstance(frame, MissingFrame)


def missing(reason):
    return lambda frame: isinstance(frame, MissingFrame) and reason in frame.reason


@contextmanager
def serving(server):
    server.daemon_threads, server.block_on_close = True, False
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def mjpeg_camera(fps=10, jpeg=lambda index: cv2.imencode(".jpg", picture(index % 256))[1].tobytes()):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
            allowed = self.headers["Authorization"] == f"Basic {login}"
            self.send_response(200 if allowed else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            began_at = time.monotonic()
            with suppress(OSError):
                for index in count() if allowed else ():
                    time.sleep(max(began_at + index / fps - time.monotonic(), 0))
                    data = jpeg(index)
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
                    self.wfile.write(head.encode() + data + b"\r\n")

        def log_message(self, *_):
            pass

    return serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler))


def rtsp_relay(port):
    """Passes RTSP over TCP on, but for the RTP packets for which its `loses(packet)` holds."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as camera:
                threading.Thread(target=self.pass_requests, args=(camera,), daemon=True).start()
                replies = camera.makefile("rb")
                while first := replies.peek(1)[:1]:
                    if first != b"$":
                        self.request.sendall(replies.readline())
                        continue
                    head = replies.read(4)
                    packet = replies.read(int.from_bytes(head[2:]))
                    if not self.server.loses(packet):
                        self.request.sendall(head + packet)

        def pass_requests(self, camera):
            with suppress(OSError):
                while data := self.request.recv(4096):
                    camera.sendall(data)
                camera.shutdown(socket.SHUT_RDWR)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.loses = lambda packet: False
    return serving(server)
