"""What a model says of how it was made. It holds no date, so the same job gives the same bytes."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from crowdpulse import features, motion, simulation, training
from crowdpulse.artifacts import FORMAT_VERSION, Artifact
from crowdpulse.errors import CrowdpulseError
from crowdpulse.training.listing import unreadable, visible_entries
from crowdpulse.video.folders import IMAGE_SUFFIXES

LIBRARIES = ("numpy", "scikit-learn")
PARITY = 0.01  # of a probability: thousands of support vectors, summed in float32, are off by up to 0.001


def with_manifest(artifact: Artifact, job_facts: dict[str, Any], data: dict[str, str]) -> Artifact:
    """The trainer has already given its settings, preprocessing, figures and `examples_sha256`."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "code_version": code_version(),
        "libraries": {name: version(name) for name in LIBRARIES},
        "data_sha256": data,
        "array_sha256": {name: fingerprint(array) for name, array in artifact.arrays.items()},
    }
    return Artifact(artifact.arrays, artifact.metadata | job_facts | manifest)


def parity(trained: NDArray[Any], served: NDArray[Any], most: float = PARITY) -> float:
    """The largest difference between the outputs of the trained model and of the one that will serve."""
    difference = float(abs(trained - served).max())
    if not difference <= most:
        raise CrowdpulseError(
            f"The exported model differs from the trained one by {difference:.2g}, so it was not kept. "
            "Try another --seed, and report this."
        )
    return difference


def with_parity(artifact: Artifact, trained: NDArray[Any], served: NDArray[Any]) -> Artifact:
    return Artifact(artifact.arrays, artifact.metadata | {"export_difference": parity(trained, served)})


def fingerprint(*arrays: NDArray[Any]) -> str:
    """The SHA-256 of the arrays' bytes, one after another."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()


@cache
def code_version() -> str:
    """The release, and a checksum of the code that shapes a model, which tells two checkouts apart."""
    folders = (Path(package.__path__[0]) for package in (motion, features, simulation, training))
    sources = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return f"{version('crowdpulse')}+{_joint_sha256(sources)[:12]}"


def data_hashes(data: Path | None) -> dict[str, str]:
    """By path within the data: each file's SHA-256, and one for each folder's images together."""
    if data is None or not data.is_dir():
        return {data.name: recording_sha256(data)} if data and data.is_file() else {}
    return {path.relative_to(data).as_posix(): recording_sha256(path) for path in _recordings(data, set())}


def recording_sha256(path: Path) -> str:
    """Of a file, or of a folder's images."""
    if path.is_dir():
        return _joint_sha256(filter(_is_image, visible_entries(path)))
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(path, error) from None


def _recordings(folder: Path, visited: set[Path]) -> Iterable[Path]:
    """Links are followed, as the trainers follow them, but no folder is entered twice."""
    visited.add(folder.resolve())
    entries = visible_entries(folder)
    if any(map(_is_image, entries)):
        yield folder
    for entry in entries:
        if entry.is_dir() and entry.resolve() not in visited:
            yield from _recordings(entry, visited)
        elif entry.is_file() and not _is_image(entry):
            yield entry


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()


def _joint_sha256(files: Iterable[Path]) -> str:
    return hashlib.sha256("".join(map(recording_sha256, files)).encode()).hexdigest()
