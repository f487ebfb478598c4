"""Writes H.264 MP4 that plays in a browser."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from crowdpulse.errors import InputError
from crowdpulse.video.sampling import Picture, resize

TICKS_PER_SECOND = 90_000
MAX_GAP_TICKS = 3600 * TICKS_PER_SECOND  # MP4 keeps a frame's length in 32 bits
MAX_SIDE_PIXELS = 16_384  # x264's limit
BT601 = 6  # FFmpeg's code for the colour matrix used here; untagged, a browser guesses by the size
CAREFUL = {"preset": "veryfast", "crf": "21"}
QUICK = {"preset": "superfast", "crf": "24", "x264-params": "partitions=none:aq-mode=0:weightp=0:scenecut=0"}
"""Half the time, for the same PSNR and a file up to a third larger."""


@contextmanager
def writing_to(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turns a failure to write into one line that names the file."""
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has had enough, as with `| head`
    except (OSError, av.FFmpegError) as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another path.") from None


class VideoWriter:
    """The first picture sets the size; later ones of another size are fitted into it."""

    def __init__(self, path: str | os.PathLike[str], fps: float, quick: bool = False) -> None:
        """`quick` is for video that will be looked at, not analysed."""
        self._path, self._quick = Path(path), quick
        with writing_to(path):
            self._path.write_bytes(b"")  # FFmpeg would not open it until the first frame
        self._container = av.open(f"file:{path}", "w", format="mp4", options={"movflags": "+faststart"})
        self._stream = self._container.add_stream(
            "libx264", Fraction(fps).limit_denominator(1001), dict(QUICK if quick else CAREFUL)
        )
        self._stream.pix_fmt = "yuv420p"
        self._stream.codec_context.time_base = Fraction(1, TICKS_PER_SECOND)
        self._stream.codec_context.thread_count = 1
        self._stream.codec_context.colorspace = BT601
        self._stream.codec_context.max_b_frames = 0  # with them, uneven times give a wrong duration
        self._converter = VideoReformatter()
        self._last_ticks: int | None = None
        self._skipped_ticks = 0
        self._failure: Exception | None = None

    def write(self, picture: Picture, time_seconds: float) -> None:
        """Adds a grey or RGB picture."""
        if self._last_ticks is None:
            sides = (min(side + side % 2, MAX_SIDE_PIXELS) for side in picture.shape[:2])
            self._stream.height, self._stream.width = sides
        frame = self._as_yuv(fit(picture, self._stream.width, self._stream.height))
        frame.time_base = Fraction(1, TICKS_PER_SECOND)
        frame.pts = self._last_ticks = self._ticks(time_seconds)
        self._add(frame)

    def close(self) -> None:
        """Finishes the file, or removes it if it has no frame."""
        with writing_to(self._path), self._container:
            if self._last_ticks is not None:
                self._add(None)
            elif self._path.is_file():
                self._path.unlink()

    def _add(self, frame: av.VideoFrame | None) -> None:
        if self._failure:  # FFmpeg crashes if a header that failed is written again
            raise self._failure
        try:
            with writing_to(self._path):
                self._container.mux(self._stream.encode(frame))
        except (InputError, BrokenPipeError) as error:
            self._failure = error
            raise

    def _as_yuv(self, picture: Picture) -> av.VideoFrame:
        if self._quick and picture.ndim == 3:
            # Several times as fast as FFmpeg, as it picks each chroma sample and does not average.
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8)
            return av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame = av.VideoFrame.from_ndarray(picture, format="gray" if picture.ndim == 2 else "rgb24")
        return self._converter.reformat(frame, format="yuv420p", dst_color_range="MPEG", threads=1)

    def _ticks(self, time_seconds: float) -> int:
        ticks = round(time_seconds * TICKS_PER_SECOND) - self._skipped_ticks
        if self._last_ticks is None:
            self._skipped_ticks = ticks
            return 0
        excess_ticks = max(ticks - self._last_ticks - MAX_GAP_TICKS, 0)
        self._skipped_ticks += excess_ticks
        return max(ticks - excess_ticks, self._last_ticks + 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def fit(picture: Picture, width: int, height: int) -> Picture:
    """The picture at exactly this size, with black bars if its shape differs."""
    rows, cols = picture.shape[:2]
    if (rows, cols) == (height, width):
        return picture
    border = cv2.BORDER_REPLICATE
    if (rows + rows % 2, cols + cols % 2) != (height, width):
        scale = min(width / cols, height / rows)
        cols, rows = max(round(cols * scale), 1), max(round(rows * scale), 1)
        picture, border = resize(picture, (cols, rows)), cv2.BORDER_CONSTANT
    top, left = (height - rows) // 2, (width - cols) // 2
    padded = cv2.copyMakeBorder(picture, top, height - rows - top, left, width - cols - left, border)
    return np.asarray(padded, np.uint8)
