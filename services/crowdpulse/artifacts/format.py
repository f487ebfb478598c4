"""The artifact format: a short header with a checksum, then safetensors. Loading one runs no code."""

import hashlib
import json
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from crowdpulse.errors import InputError

FORMAT_VERSION = 1
MAGIC = b"CRWDPULS"
HEADER = struct.Struct("<8sIQ32s")  # magic, format version, the body's length, the body's SHA-256
METADATA_KEY = "crowdpulse.metadata"  # an array of JSON text; safetensors gives its own only from a file


class BadArtifactError(InputError):
    """An artifact is corrupt, truncated or too new."""


@dataclass(frozen=True, eq=False)
class Artifact:
    """Named numeric arrays, and metadata that JSON can hold (so no NaN or infinity)."""

    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)


def encode(artifact: Artifact) -> bytes:
    """Equal artifacts give equal bytes, whatever the order of their keys or the layout of their arrays."""
    if reserved := artifact.arrays.keys() & {METADATA_KEY, "__metadata__"}:
        raise ValueError(f"An array cannot be called {reserved.pop()}.")
    text = json.dumps(artifact.metadata, sort_keys=True, separators=(",", ":"), allow_nan=False)
    arrays = {name: np.asarray(array, order="C") for name, array in artifact.arrays.items()}
    body = safetensors.numpy.save(arrays | {METADATA_KEY: np.frombuffer(text.encode(), np.uint8)})
    return HEADER.pack(MAGIC, FORMAT_VERSION, len(body), hashlib.sha256(body).digest()) + body


def decode(data: bytes, name: str) -> Artifact:
    """The artifact in `data`. `name` is what an error calls it."""
    body = _checked_body(data, name)
    try:
        arrays = safetensors.numpy.load(body)
        metadata = json.loads(arrays.pop(METADATA_KEY).tobytes())
    except (safetensors.SafetensorError, KeyError, ValueError, RecursionError):
        raise _damaged(name, "is corrupt: its contents are malformed") from None
    if not isinstance(metadata, dict):
        raise _damaged(name, "is corrupt: its metadata is not a JSON object")
    return Artifact(dict(sorted(arrays.items())), metadata)


def _checked_body(data: bytes, name: str) -> bytes:
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise _damaged(name, "is not a crowdpulse artifact")
    if len(data) < HEADER.size:
        raise _damaged(name, f"is truncated: it has only {len(data)} bytes")
    _, version, length, checksum = HEADER.unpack_from(data)
    if version > FORMAT_VERSION:
        raise BadArtifactError(
            f"{name} is too new: it has format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade crowdpulse."
        )
    body = data[HEADER.size :]
    if len(body) < length:
        raise _damaged(name, f"is truncated: it has {len(data)} of {HEADER.size + length} bytes")
    if version < 1 or len(body) > length or hashlib.sha256(body).digest() != checksum:
        raise _damaged(name, "is corrupt: its checksum does not match")
    return body


def _damaged(name: str, cause: str) -> BadArtifactError:
    return BadArtifactError(f"{name} {cause}. Make it again, or roll back if it is in use.")
