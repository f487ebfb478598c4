"""Lists the folders of a user's training data, alike for the trainers and the manifest."""

from pathlib import Path

from crowdpulse.errors import InputError


def visible_entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise unreadable(folder, error) from None


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path} cannot be read: {error.strerror}. Allow it to be read, or move it away.")
