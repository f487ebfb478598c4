"""What every source of frames looks like."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Self

import cv2
import numpy as np

from crowdpulse.video.sampling import Picture


@dataclass(slots=True, eq=False)
class SourceFrame(ABC):
    """One frame. Its pixels are converted only when asked for, and must be copied before drawing on them."""

    time_seconds: float
    capture_time: datetime | None

    @abstractmethod
    def grey(self) -> Picture:
        """The upright picture, (height, width)."""

    @abstractmethod
    def rgb(self) -> Picture:
        """The upright picture, (height, width, 3)."""


@dataclass(slots=True, eq=False)
class ArrayFrame(SourceFrame):
    """A frame whose grey or RGB pixels are already in memory."""

    picture: Picture

    def grey(self) -> Picture:
        if self.picture.ndim == 2:
            return self.picture
        return np.asarray(cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY), np.uint8)

    def rgb(self) -> Picture:
        if self.picture.ndim == 3:
            return self.picture
        return np.asarray(cv2.cvtColor(self.picture, cv2.COLOR_GRAY2RGB), np.uint8)


@dataclass(slots=True, eq=False)
class MissingFrame(ArrayFrame):
    """Marks a moment at which a camera gave no picture. Its own is black."""

    reason: str


class Source(ABC):
    """A recording or a camera, read once from start to end."""

    name: str
    fps: float
    """The nominal rate; the frames' own times may differ from it."""
    duration_seconds: float | None

    @abstractmethod
    def frames(self) -> Iterator[SourceFrame]:
        """Each frame that can be read, at strictly increasing times from 0."""

    @property
    @abstractmethod
    def warning(self) -> str | None:
        """One line on what could not be read; complete once the frames have run out."""

    @abstractmethod
    def close(self) -> None:
        """Lets go of the input."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Recording(Source):
    """Reads its first frames on opening, so that one without a moving picture is refused at once."""

    def _begin(self, frames: Iterator[SourceFrame]) -> int:
        """Returns how many frames there are, up to two."""
        self._opening_frames, self._later_frames = list(islice(frames, 2)), frames
        return len(self._opening_frames)

    def frames(self) -> Iterator[SourceFrame]:
        while self._opening_frames:
            yield self._opening_frames.pop(0)
        yield from self._later_frames

    def close(self) -> None:
        self._later_frames = iter(())
