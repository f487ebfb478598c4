"""The trained support vector machine, run from plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from crowdpulse.artifacts import Artifact
from crowdpulse.errors import InputError
from crowdpulse.features.grid.settings import GRID_VERSION
from crowdpulse.stage.interface import Floats, Indices


@dataclass(frozen=True)
class Classifier:
    """An RBF machine whose pairwise margins feed a softmax. Both steps are linear, so they share one matrix."""

    patterns: Indices
    """(classes,), each a crowdpulse.v1.Pattern."""
    centre: Floats
    scale: Floats
    """(features,), with the kernel's width folded in."""
    support: Floats
    """(features, vectors), centred and scaled."""
    support_squares: Floats
    weights: Floats
    """(vectors, classes)."""
    bias: Floats

    def probabilities(self, descriptors: Floats) -> Floats:
        """(n, classes), from descriptors (n, features)."""
        scaled = (descriptors - self.centre) * self.scale
        nearness = (2 * scaled) @ self.support
        nearness -= self.support_squares
        nearness -= np.vecdot(scaled, scaled)[:, None]
        logits = np.exp(nearness) @ self.weights + self.bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)

    def to_artifact(self, preset: str, facts: Mapping[str, object]) -> Artifact:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return Artifact(arrays, {"features": _features(preset), **facts})

    @classmethod
    def from_artifact(cls, artifact: Artifact, preset: str, name: str) -> Self:
        names = {field.name for field in fields(cls)}
        if artifact.metadata.get("features") != _features(preset) or artifact.arrays.keys() != names:
            raise InputError(
                f"The model {name} was not trained on this release's grid features. "
                f"Run: crowdpulse train grid --preset {preset} --promote"
            )
        return cls(**artifact.arrays)


def _features(preset: str) -> str:
    return f"grid.{preset}.{GRID_VERSION}"
