"""A folder of images as a source."""

import re
from collections import Counter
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
MAIN_SERIES_SHARE = 0.8  # names that are hashes share their first letters far less often
BEFORE_NUMBER = re.compile(r"\D*(?=\d)")
COPY_ENDING = re.compile(r" \(1\)$|(?<=\d)\D+$")  # as in "7 (1)", "7 - Copy" and "7_mask"


class FolderSource(Recording):
    def __init__(self, folder: Path, fps: float | None) -> None:
        self.name = str(folder)
        self.fps = fps or DEFAULT_FPS
        self._paths, self._copies = _without_copies(_list_images(folder))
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
        skipped = (("cannot be read", self._unreadable), ("repeat another's name and number", self._copies))
        losses = [
            f"{len(names)} image(s) that {why} and were skipped, starting with {names[0]}"
            for why, names in skipped
            if names
        ]
        return f"{self.name} has {', and '.join(losses)}." if losses else None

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
    return natsorted(sorted(_without_strays(images)), key=lambda path: path.stem, alg=ns.IGNORECASE)


def _without_strays(images: list[Path]) -> list[Path]:
    """Such as mask.png among numbered frames, and Screenshot 2.png among frames that are named alike."""
    series = {path: start[0].lower() for path in images if (start := BEFORE_NUMBER.match(path.stem))}
    if 2 * len(series) <= len(images):
        return images
    sizes = Counter(series.values())
    has_main = len(series) > 1 and max(sizes.values()) >= MAIN_SERIES_SHARE * len(series)
    return [path for path, name in series.items() if sizes[name] > 1 or not has_main]


def _without_copies(images: list[Path]) -> tuple[list[Path], list[str]]:
    """The first image of each frame, and the names of the others, which would be taken for motion."""
    firsts: dict[str, Path] = {}
    copies = [
        path.name for path in images if firsts.setdefault(COPY_ENDING.sub("", path.stem), path) is not path
    ]
    return list(firsts.values()), copies


def _read_image(path: Path) -> Picture | None:
    try:
        picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR)
    except (OSError, cv2.error):
        return None
    if picture is None:
        return None
    return np.asarray(picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), np.uint8)
