"""A process that watches some of the cameras. It ends when the site does, even if that is killed."""

import logging
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from crowdpulse.site.media import Media
from crowdpulse.site.messages import Dismiss, OpenSession, Order, Report, Watch
from crowdpulse.site.watcher import Watcher, Workshop

PULSE_SECONDS = 1.0
STOP_SECONDS = 10.0


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("crowdpulse.site").setLevel(logging.INFO)


def work(pipe: Connection, open_session: OpenSession, data: Path) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # a terminal or systemd signals the whole group
        signal.signal(number, signal.SIG_IGN)
    start_logging()
    with ThreadPoolExecutor(1) as writers:
        worker = _Worker(pipe, open_session, Media(data), writers)
        try:
            worker.serve()
        finally:
            worker.stop()


class _Worker:
    def __init__(
        self, pipe: Connection, open_session: OpenSession, media: Media, writers: ThreadPoolExecutor
    ) -> None:
        self._pipe, self._sending = pipe, threading.Lock()
        self._shop = Workshop(open_session, media, writers, self._report)
        self._watches: dict[str, Watch] = {}
        self._watchers: dict[str, Watcher] = {}

    def serve(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                if not self._pipe.poll(PULSE_SECONDS):
                    self._report(None)
                elif order := self._pipe.recv():
                    self._obey(order)
                else:
                    return
                for camera_id, watch in self._watches.items():
                    if not self._watchers[camera_id].is_alive():
                        self._start(watch)

    def stop(self) -> None:
        for watcher in self._watchers.values():
            watcher.stop()
        give_up_at = time.monotonic() + STOP_SECONDS
        for watcher in self._watchers.values():
            watcher.join(max(give_up_at - time.monotonic(), 0))

    def _obey(self, order: Order) -> None:
        for camera_id in self._watchers.keys() - self._watches.keys():
            if not self._watchers[camera_id].is_alive():  # dismissed, and done with its last clip
                del self._watchers[camera_id]
        earlier = self._watches.get(order.camera_id)
        if isinstance(order, Watch):
            self._watches[order.camera_id] = order
            if earlier is None or _source_of(earlier) != _source_of(order):
                self._start(order)
                return
        if earlier is None:
            return
        if isinstance(order, Dismiss):
            del self._watches[order.camera_id]
            self._watchers[order.camera_id].stop()
        else:
            self._watchers[order.camera_id].orders.append(order)

    def _start(self, watch: Watch) -> None:
        if last := self._watchers.get(watch.camera_id):
            last.stop()
        self._watchers[watch.camera_id] = Watcher(watch, self._shop, last)
        self._watchers[watch.camera_id].start()

    def _report(self, report: Report | None) -> None:
        with self._sending, suppress(OSError):  # the site has gone, which `serve` will find
            self._pipe.send(report)


def _source_of(watch: Watch) -> object:
    return watch.camera.location, watch.camera.loop
