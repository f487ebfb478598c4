"""Runs a model once on made-up input, so that one that decodes but cannot score never meets a camera."""

import numpy as np

from crowdpulse.features.grid.rows import descriptor_width
from crowdpulse.features.grid.settings import SETTINGS
from crowdpulse.features.paths import FEATURE_COUNT
from crowdpulse.scoring.grid.classifier import Classifier
from crowdpulse.scoring.models import Model
from crowdpulse.scoring.paths.network import Network
from crowdpulse.v1.decision_pb2 import PATTERN_UNSPECIFIED, Pattern

ROWS = 2


def try_grid(model: Model, preset: str) -> bool:
    classifier = Classifier.from_artifact(model.artifact, preset, model.version)
    chances = classifier.probabilities(np.zeros((ROWS, descriptor_width(SETTINGS[preset])), np.float32))
    patterns = classifier.patterns
    known = patterns.dtype.kind in "iu" and set(patterns.tolist()) <= set(Pattern.values()) - {
        PATTERN_UNSPECIFIED
    }
    return known and chances.shape == (ROWS, len(patterns)) and bool(np.isfinite(chances).all())


def try_paths(model: Model, preset: str) -> bool:
    network = Network.from_artifact(model.artifact, model.version, preset)
    _, abnormality = network.judge(np.zeros((ROWS, FEATURE_COUNT), np.float32))
    scaled = network.centre.shape == network.half_range.shape == (FEATURE_COUNT,) and network.half_range.all()
    return bool(scaled and abnormality.shape == (ROWS,) and np.isfinite(abnormality).all())
