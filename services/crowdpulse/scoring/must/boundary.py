"""What is normal for one camera: the principal components of its features, and a one-class SVM on them."""

import math
from dataclasses import dataclass

import numpy as np

from crowdpulse.scoring.must.svm import solve_one_class
from crowdpulse.stage.interface import Floats

NU = 0.1
"""The share of normal ticks left outside the SVM's own boundary. The paper does not give it."""
MIN_VARIANCE = 1e-12


@dataclass(frozen=True)
class Boundary:
    mean: Floats
    """(features,)"""
    axes: Floats
    """(components, features)"""
    support: Floats
    """(vectors, components)"""
    log_weights: Floats
    """(vectors,)"""
    variance: Floats
    """(1,), summed over the components. The kernel is exp(-squared distance / variance)."""
    edge: Floats
    """(1,), the `distance` of the SVM's own boundary."""

    @staticmethod
    def fit(features: Floats, components: int | None) -> "Boundary":
        """From (ticks, features). There are fewer components than ticks; None skips PCA."""
        mean = features.mean(axis=0)
        centred = (features - mean).astype(np.float64)
        axes = np.eye(len(mean))
        if components is not None:
            spanned = max(len(features) - 1, 1)
            axes = np.linalg.svd(centred, full_matrices=False).Vh[: min(components, spanned)]
        points = centred @ axes.T
        squares = np.einsum("ij,ij->i", points, points)
        variance = max(squares.mean(), MIN_VARIANCE)
        apart = np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0)
        weights, level = solve_one_class(np.exp(-apart / variance), NU)
        edge = np.sqrt(max(-np.log(level) * variance, MIN_VARIANCE))
        parts = (mean, axes, points[weights > 0], np.log(weights[weights > 0]), [variance], [edge])
        return Boundary(*(np.array(part, np.float32) for part in parts))

    def distance(self, features: Floats) -> float:
        """How far from normal, in the features' units.

        It is how far a lone support vector would be to give the same kernel sum. So it ranks ticks as the SVM's
        decision value does, but goes on growing where that has flattened out.
        """
        offsets, variance = self.support - self.axes.dot(features - self.mean), self.variance.item()
        exponents = self.log_weights - np.vecdot(offsets, offsets) / variance
        return math.sqrt(max(-float(np.logaddexp.reduce(exponents)) * variance, 0))
