"""A video file as a source."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, pairwise
from pathlib import Path

from av.video.reformatter import VideoReformatter

from crowdpulse.errors import InputError
from crowdpulse.video import container
from crowdpulse.video.base import Recording, SourceFrame
from crowdpulse.video.clock import Clock
from crowdpulse.video.decoding import Decoder
from crowdpulse.video.pixels import DecodedFrame

# A whole file may end this much before its header says, as the last frame's length is often not stored.
END_SLACK_SECONDS = 0.25
END_SLACK_FRAMES = 2
# MPEG-TS states no length, so its end is judged in bytes, allowing for tables and padding.
END_SLACK_BYTES = 4096
END_SLACK_SHARE = 0.05


class FileSource(Recording):
    def __init__(self, path: Path, fps: float | None) -> None:
        self.name = str(path)
        self._container, stream = container.open_video(path)
        self._own_fps = container.nominal_fps(self._container, stream)
        self._forced_fps = fps
        self.fps = fps or self._own_fps
        self._stated_seconds = container.stated_seconds(self._container, stream)
        self.duration_seconds = self._stated_seconds and self._stated_seconds * self._own_fps / self.fps
        self._start_time = None if fps else container.recording_start(self._container)
        self._shown_widths = container.shown_widths(stream)
        self._decoder = Decoder(self._container, stream)
        self._lost_frames = 0
        self._first_loss_seconds = 0.0
        self._ending: str | None = None
        if (count := self._begin(self._read())) < 2:
            cause = "only one picture" if count else "no picture"
            self.close()
            raise InputError(f"{path} holds {cause} that can be decoded, so it is not a video or is damaged.")

    @property
    def warning(self) -> str | None:
        losses = [self._ending] if self._ending else []
        if self._lost_frames:
            losses.append(
                f"is damaged from {self._first_loss_seconds:.1f} s: {self._lost_frames} frame(s) were skipped"
            )
        return f"{self.name} {', and '.join(losses)}." if losses else None

    def close(self) -> None:
        super().close()
        self._container.close()

    def _read(self) -> Iterator[SourceFrame]:
        converter = VideoReformatter()
        clock = Clock(self.fps)
        seconds = 0.0
        for (frame, stamp), (_, next_stamp) in pairwise(chain(self._decoder, [(None, None)])):
            stamp = None if self._forced_fps else stamp
            seconds = clock.skip() if frame is None else clock.advance(stamp, next_stamp)
            if frame is None:
                self._first_loss_seconds = self._first_loss_seconds if self._lost_frames else seconds
                self._lost_frames += 1
                continue
            yield DecodedFrame(seconds, self._capture_time(seconds), frame, converter, self._shown_widths)
        self._ending = self._early_ending(seconds)

    def _capture_time(self, seconds: float) -> datetime | None:
        try:
            return self._start_time + timedelta(seconds=seconds) if self._start_time else None
        except OverflowError:  # a damaged timestamp can lie past any date
            return None

    def _early_ending(self, last_seconds: float) -> str | None:
        if self._decoder.read_error:
            return f"cannot be read past {last_seconds:.1f} s ({self._decoder.read_error})"
        format_name, size = container.format_name(self._container), self._container.size or 0
        unread_bytes = size - self._decoder.read_bytes
        if format_name == "mpegts" and unread_bytes > max(END_SLACK_BYTES, END_SLACK_SHARE * size):
            return (
                f"cannot be read past {last_seconds:.1f} s (the last {unread_bytes / size:.0%} of the file)"
            )
        if format_name not in container.FORMATS_THAT_STATE_LENGTH:
            return None
        missing_seconds = (self._stated_seconds or 0) - self._decoder.read_seconds
        if missing_seconds <= max(END_SLACK_SECONDS, END_SLACK_FRAMES / self._own_fps):
            return None
        return f"is cut short: it ends at {last_seconds:.1f} s of {self.duration_seconds:.1f} s"
