"""A folder of images as a source."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns

from crowdpulse.errors import InputError
from crowdpulse.video.base import ArrayFrame, Recording, SourceFrame
from crowdpulse.video.sampling import Picture

DEFAULT_FPS = 10.0  # the rate of analysis, so that no image is passed over
IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm"})


class FolderSource(Recording):
    def __init__(self, folder: Path, fps: float | None) -> None:
        self.name = str(folder)
        self.fps = fps or DEFAULT_FPS
        self._paths = _list_images(folder)
        self.duration_seconds = len(self._paths) / self.fps
        self._unreadable: list[str] = []
        if (count := self._begin(self._read())) < 2:
            cause = "only one image" if count else "no image"
            raise InputError(
                f"{folder} holds {cause} that can be read. Pass a folder of JPEG, PNG or TIFF frames, "
                "or a video file."
            )

    @property
    def warning(self) -> str | None:
        if not self._unreadable:
            return None
        return (
            f"{self.name} has {len(self._unreadable)} image(s) that cannot be read and were skipped, "
            f"starting with {self._unreadable[0]}."
        )

    def _read(self) -> Iterator[SourceFrame]:
        first_index = None
        for index, path in enumerate(self._paths):
            picture = _read_image(path)
            if picture is None:
                self._unreadable.append(path.name)
                continue
            first_index = index if first_index is None else first_index
            yield ArrayFrame((index - first_index) / self.fps, None, picture)


def _list_images(folder: Path) -> list[Path]:
    images = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and path.is_file()
    ]
    numbered = [path for path in images if any(letter.isdigit() for letter in path.stem)]
    if 2 * len(numbered) > len(images):
        images = numbered  # the rest are such as mask.png and thumbnail.jpg
    return natsorted(sorted(images), key=lambda path: path.stem, alg=ns.IGNORECASE)


def _read_image(path: Path) -> Picture | None:
    try:
        picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR)
    except (OSError, cv2.error):
        return None
    if picture is None:
        return None
    return np.asarray(picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), np.uint8)
