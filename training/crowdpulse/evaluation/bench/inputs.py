"""Simulated video, coded as a camera would send it. A few seconds are drawn, and repeated to any length."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from crowdpulse.simulation import Background, Scenario, simulate
from crowdpulse.video.sampling import Picture

FPS, TICKS_PER_SECOND = 30, 10
LOOP_FRAMES = 4 * FPS  # there and back
KEYFRAME_SECONDS = 2
MAX_DRAWN_WIDTH_PIXELS = 640  # a larger picture is scaled up, and then gets its noise
NOISE_LEVELS = 2.0  # the sensor's deviation, as by day
SPARE_NOISE_ROWS = 256  # each frame takes its noise from a random row onwards
BITS_PER_SECOND = {240: 500_000, 360: 1_000_000, 720: 2_000_000, 1080: 4_000_000, 2160: 16_000_000}
"""By picture height: what H.264 cameras are commonly set to. Decoding costs more as the rate rises."""
SPARSE, CROWD, PACKED = 4, 25, 150  # people in view


@dataclass(frozen=True)
class Scene:
    """One place, whatever the size and the people."""

    size: tuple[int, int] = (320, 240)
    people: int = CROWD
    variable_rate: bool = False
    """The bit rate is only a cap, and an easy scene takes far less. That makes decoding cheaper."""

    @property
    def name(self) -> str:
        people = f"{self.people} people" if self.people else "empty"
        return f"{self.size[0]}×{self.size[1]}, {people}{', variable rate' * self.variable_rate}"

    @property
    def drawn_size(self) -> tuple[int, int]:
        width = min(self.size[0], MAX_DRAWN_WIDTH_PIXELS)
        return width, self.size[1] * width // self.size[0]

    @property
    def lesson(self) -> Self:
        """What its camera learns from. Nothing can be learned from an empty scene."""
        return replace(self, size=self.drawn_size, people=self.people or CROWD)


class Studio:
    """Films each scene once, into a scratch folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def film(self, scene: Scene, seconds: float) -> Path:
        """At least this long."""
        loop = self.folder / f"{scene.size[0]}x{scene.size[1]}-{scene.people}-{scene.variable_rate:d}.mp4"
        if not loop.exists():
            encode_as_camera(loop, _one_loop(scene), FPS, **_coding(scene))
        video = loop.with_stem(f"{loop.stem}-{seconds:g}s")
        if not video.exists():
            repeat(loop, LOOP_FRAMES / FPS, video, seconds)
        return video


def encode_as_camera(
    path: Path, pictures: Iterable[Picture], fps: int, encoder: str = "libx264", **options: str
) -> Path:
    """With no frame out of order, and a keyframe each second unless the options say otherwise."""
    with av.open(f"file:{path}", "w") as output:
        stream = output.add_stream(encoder, fps, {"preset": "veryfast", "g": str(fps), "bf": "0"} | options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.thread_count = 1
        for index, picture in enumerate(pictures):
            if not index:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "rgb24")
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def repeat(loop: Path, loop_seconds: float, path: Path, seconds: float) -> int:
    """Copies the packets of a video without B-frames, for at least this long. Returns the number of frames."""
    frames = 0
    with av.open(f"file:{path}", "w") as output:
        stream = None
        for index in range(math.ceil(round(seconds / loop_seconds, 6))):
            with av.open(f"file:{loop}") as source:
                stream = stream or output.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.pts is not None and packet.time_base:
                        packet.pts = packet.dts = packet.pts + round(index * loop_seconds / packet.time_base)
                        packet.stream = stream
                        output.mux(packet)
                        frames += 1
    return frames


def there_and_back(pictures: list[Picture]) -> list[Picture]:
    """So that they loop with no cut."""
    return pictures + pictures[-2:0:-1]


def _coding(scene: Scene) -> dict[str, str]:
    rate = str(BITS_PER_SECOND[scene.size[1]])
    aim = {"crf": "23"} if scene.variable_rate else {"b": rate}
    return aim | {"maxrate": rate, "bufsize": rate, "g": str(KEYFRAME_SECONDS * FPS), "sc_threshold": "0"}


def _one_loop(scene: Scene) -> Iterator[Picture]:
    scenario = Scenario(
        seed=1,
        seconds=(LOOP_FRAMES // 2 + 1) / FPS,
        fps=FPS,
        size=scene.drawn_size,
        people=scene.people,
        person_pixels=32,
        tilt_degrees=35,
        background=Background.PAVING,
        noise_levels=0,
    )
    forwards = [frame.picture for frame in simulate(scenario)]
    (width, height), rng = scene.size, np.random.default_rng(0)
    grain = NOISE_LEVELS * rng.standard_normal((height + SPARE_NOISE_ROWS, width), np.float32)
    noise = cv2.merge([np.rint(grain).astype(np.int8)] * 3)
    for picture in there_and_back(forwards):
        own_noise = noise[rng.integers(SPARE_NOISE_ROWS) :][:height]
        yield np.asarray(cv2.add(cv2.resize(picture, scene.size), own_noise, dtype=cv2.CV_8U), np.uint8)
