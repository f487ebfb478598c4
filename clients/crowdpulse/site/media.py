"""Pictures and clips of events. They are personal data, so they are private to their owner and do not stay."""

import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import av
import cv2

from crowdpulse.artifacts import check_name
from crowdpulse.errors import CrowdpulseError
from crowdpulse.report.overlay import Overlay, canvas_from
from crowdpulse.report.snapshots import to_jpeg
from crowdpulse.site.config import Clips
from crowdpulse.v1.decision_pb2 import Decision
from crowdpulse.video.base import SourceFrame

SMALL_PIXELS, LARGE_PIXELS = 480, 960
RESERVE_BYTES = 200 * 2**20  # left free on the disk, for events, alerts and profiles
DAY_SECONDS = 86_400
ABANDONED_SECONDS = 600  # a part file this old was left by a crash

log = logging.getLogger(__name__)


class Media:
    def __init__(self, data: Path) -> None:
        self._folder = data / "clips"

    def snapshot(self, event_id: str) -> Path:
        return self._folder / f"{check_name(event_id)}.jpg"

    def clip(self, event_id: str) -> Path:
        return self._folder / f"{check_name(event_id)}.mp4"

    def save(self, path: Path, write: Callable[[Path], object]) -> None:
        """The file appears whole or not at all. A failure is logged, and stops nothing."""
        part = path.with_name(f"{path.name}.part")
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            if shutil.disk_usage(self._folder).free < RESERVE_BYTES:
                raise CrowdpulseError("the disk is nearly full")
            write(part)
            part.replace(path)
        except (OSError, ValueError, av.FFmpegError, cv2.error, CrowdpulseError) as error:
            log.warning("%s was not saved: %s", path, error)
            with suppress(OSError):
                part.unlink()

    def prune(self, limits: Clips) -> None:
        """Deletes what is too old, and then the oldest until the rest fits."""
        files = []
        for path in self._folder.glob("*"):
            with suppress(OSError):
                files.append((path.stat(), path))
        kept_bytes = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            kept_bytes += status.st_size
            keep_seconds = ABANDONED_SECONDS if path.suffix == ".part" else limits.keep_days * DAY_SECONDS
            if time.time() - status.st_mtime > keep_seconds or kept_bytes > limits.max_gigabytes * 1e9:
                with suppress(OSError):
                    path.unlink()


def picture_of(frame: SourceFrame, decision: Decision, large: bool, with_motion: bool = False) -> bytes:
    """A JPEG with the strange regions boxed."""
    picture = frame.rgb()
    canvas = canvas_from(picture, (LARGE_PIXELS if large else SMALL_PIXELS) / max(picture.shape[:2]))
    overlay = Overlay(canvas)
    if with_motion:
        overlay.flow(decision.flow)
    overlay.regions(decision)
    return to_jpeg(canvas)
