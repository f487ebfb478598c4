"""Restores a stage from parts of a profile, which may have come from a client."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowdpulse.artifacts import BadArtifactError
from crowdpulse.motion.stage import MotionStage
from crowdpulse.stage.interface import Snapshot, Stage, StageSettings
from crowdpulse.stage.presets import PRESETS
from crowdpulse.stage.views import KEPT_EARLIER_VIEWS
from crowdpulse.video.sampling import working_size


def restore_own(
    name: str, settings: StageSettings, stage: Stage[Any, Any], parts: Sequence[Snapshot]
) -> None:
    if own := next((part for part in parts if part.version == stage.version), None):
        try:
            _check_sizes(stage, own, settings)
            stage.restore(own)
        except Exception as error:  # a checkpoint comes from the client, and its arrays can be anything
            raise misfit(name) from error


def misfit(stage: str) -> BadArtifactError:
    return BadArtifactError(
        f"The {stage} part of the camera's profile is malformed. "
        "Open the stream without its checkpoint, or learn the camera again."
    )


def _check_sizes(stage: Stage[Any, Any], snapshot: Snapshot, settings: StageSettings) -> None:
    """Of the numbers by which a stage allocates memory."""
    if np.size(snapshot.arrays.get("views", ())) > KEPT_EARLIER_VIEWS + 1:
        raise ValueError("it has more views than are kept")
    if not isinstance(stage, MotionStage):
        return
    width, height = snapshot.arrays["size"].tolist()
    if working_size(width, height, PRESETS[settings.preset].long_side_pixels) != (width, height):
        raise ValueError(f"{width}x{height} is not a working size")
