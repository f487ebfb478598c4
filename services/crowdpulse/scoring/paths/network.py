"""The 12–Q–6 network: four outputs for a path's direction, and two for its activity."""

from dataclasses import dataclass

import numpy as np

from crowdpulse.artifacts import Artifact
from crowdpulse.errors import InputError
from crowdpulse.features.paths import FEATURE_COUNT, PATHS_VERSION
from crowdpulse.stage.interface import Floats, Indices

DIRECTIONS = ("left", "right", "front", "back")
NORMAL, ABNORMAL = len(DIRECTIONS), len(DIRECTIONS) + 1
OUTPUT_COUNT = len(DIRECTIONS) + 2


def weight_count(hidden: int) -> int:
    return (FEATURE_COUNT + 1) * hidden + (hidden + 1) * OUTPUT_COUNT


def layers(weights: Floats) -> tuple[Floats, Floats]:
    """The weight vector as matrices (13, Q) and (Q + 1, 6). The last row of each holds its biases."""
    hidden = (len(weights) - OUTPUT_COUNT) // (FEATURE_COUNT + 1 + OUTPUT_COUNT)
    split = (FEATURE_COUNT + 1) * hidden
    return weights[:split].reshape(-1, hidden), weights[split:].reshape(-1, OUTPUT_COUNT)


def forward(weights: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """The hidden neurons (n, Q), from −1 to 1, and the outputs (n, 6), from 0 to 1."""
    first, second = layers(weights)
    hidden = np.tanh(inputs.dot(first[:-1]) + first[-1])
    return hidden, 0.5 + 0.5 * np.tanh(0.5 * (hidden.dot(second[:-1]) + second[-1]))


def to_inputs(features: Floats, centre: Floats, half_range: Floats) -> Floats:
    """From −1 to 1. A path beyond all that training saw is taken as the nearest that it did."""
    return np.minimum(np.maximum((features - centre) / half_range, -1), 1)


@dataclass(frozen=True, eq=False)
class Network:
    weights: Floats
    centre: Floats
    half_range: Floats

    def judge(self, features: Floats) -> tuple[Indices, Floats]:
        """For each path, its index in DIRECTIONS, and its abnormality from 0 to 1: over a half is abnormal."""
        _, outputs = forward(self.weights, to_inputs(features, self.centre, self.half_range))
        abnormality = (1 + outputs[:, ABNORMAL] - outputs[:, NORMAL]) / 2
        return outputs[:, :NORMAL].argmax(axis=1), np.asarray(abnormality, np.float32)

    def to_artifact(self, metadata: dict[str, object]) -> Artifact:
        arrays = {"weights": self.weights, "centre": self.centre, "half_range": self.half_range}
        return Artifact(arrays, {"method": "paths", "features_version": PATHS_VERSION, **metadata})

    @staticmethod
    def from_artifact(artifact: Artifact, name: str, preset: str) -> "Network":
        wanted = {"method": "paths", "features_version": PATHS_VERSION, "preset": preset}
        if any(artifact.metadata.get(key) != value for key, value in wanted.items()):
            raise InputError(
                f"The model {name} was not trained on this release's {preset} path features. "
                f"Run: crowdpulse train paths --preset {preset} --promote"
            )
        return Network(**artifact.arrays)
