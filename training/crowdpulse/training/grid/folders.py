"""The user's own clips, one folder per pattern."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crowdpulse.errors import InputError
from crowdpulse.training.grid.clips import NAMES
from crowdpulse.training.listing import visible_entries
from crowdpulse.video.base import SourceFrame
from crowdpulse.video.sources import open_source

LAYOUT = f"Give one folder of clips for each of two or more of: {', '.join(NAMES.values())}."


@dataclass(frozen=True)
class FileClip:
    pattern: int
    path: Path

    def frames(self) -> Iterator[SourceFrame]:
        with open_source(str(self.path)) as source:
            yield from source.frames()


def find_clips(root: Path) -> list[FileClip]:
    """A clip is a video file or a folder of images. Hidden entries, and files beside the folders, are passed over."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. {LAYOUT}")
    patterns = {name: pattern for pattern, name in NAMES.items()}
    clips = []
    for folder in filter(Path.is_dir, visible_entries(root)):
        if (pattern := patterns.get(folder.name.lower().replace("-", "_"))) is None:
            raise InputError(f"{folder} is not named after a pattern. {LAYOUT}")
        if not (paths := visible_entries(folder)):
            raise InputError(f"{folder} is empty. Add clips to it, or remove it.")
        clips += [FileClip(pattern, path) for path in paths]
    if len({clip.pattern for clip in clips}) < 2:
        raise InputError(f"{root} has clips of fewer than two patterns. {LAYOUT}")
    return clips
