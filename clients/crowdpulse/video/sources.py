"""Opens whatever the user names as a recording."""

import stat
from pathlib import Path

from crowdpulse.errors import InputError
from crowdpulse.video.base import ArrayFrame, Source, SourceFrame
from crowdpulse.video.container import MAX_FPS, MIN_FPS
from crowdpulse.video.files import FileSource
from crowdpulse.video.folders import IMAGE_SUFFIXES, FolderSource
from crowdpulse.video.locations import ADDRESS_ADVICE, URL_SCHEME, is_address

__all__ = ["ArrayFrame", "Source", "SourceFrame", "open_source"]

ADVICE = "Pass a video file or a folder of images."


def open_source(location: str, fps: float | None = None) -> Source:
    """A video file or a folder of images. `fps` replaces a file's timestamps, and is a folder's rate."""
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"A frame rate of {fps:g} is not possible. Pass {MIN_FPS:g} to {MAX_FPS:g}.")
    if url := URL_SCHEME.search(location):
        # Only the scheme is shown: a password can be anywhere in the rest.
        raise InputError(f"The source is a URL ({url[1]}://...), and a recording is needed here. {ADVICE}")
    if not location:
        raise InputError(f"The source has no name. {ADVICE}")
    if is_address(location, Path(location)):
        raise InputError(f"The source {ADDRESS_ADVICE}")
    try:
        return _open_path(Path(location), fps)
    except FileNotFoundError:
        raise InputError(_missing(location)) from None
    except OSError as error:
        raise InputError(f"{location} cannot be read: {error.strerror}.") from None


def _missing(location: str) -> str:
    if location.isdecimal():
        return f"{location} does not exist. Check the path; a USB camera's is /dev/video{location}."
    return f"{location} does not exist. Check the path."


def _open_path(path: Path, fps: float | None) -> Source:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        return FolderSource(path, fps)
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is a device or a pipe, and a recording is needed here. {ADVICE}")
    if not status.st_size:
        raise InputError(f"{path} is empty (0 bytes). {ADVICE}")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(f"{path} is a single image, not a video. Pass the folder that holds the frames.")
    return FileSource(path, fps)
