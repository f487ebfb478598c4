"""The dictionary of normal descriptors."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdpulse.stage.interface import Floats, Indices

CODEWORDS = 100
MIN_MEMBERS = 8  # on average: a deviation cannot be had from fewer
SEEDING_ROWS_PER_CODEWORD = 3
KMEANS_ROUNDS = 2
POOLED_MEMBERS = 20
"""Each cluster's deviation is blended with that of all clusters, as if this many members had it."""


@dataclass(frozen=True)
class Codebook:
    codewords: Floats
    """(k, 64)."""
    mean: Floats
    """(k,), of the members' distances from their codeword."""
    deviation: Floats

    @staticmethod
    def fit(descriptors: Floats) -> "Codebook":
        """The same descriptors always give the same codebook."""
        count = min(CODEWORDS, max(len(descriptors) // MIN_MEMBERS, 1))
        codewords = _cluster_means(descriptors, count)
        nearest, distance = nearest_codeword(descriptors, codewords)
        members = np.bincount(nearest, minlength=count)
        mean = (np.bincount(nearest, distance, count) + distance.mean()) / (members + 1)
        squares = np.bincount(nearest, (distance - mean[nearest]) ** 2, count)
        variance = (squares + POOLED_MEMBERS * distance.var()) / (members + POOLED_MEMBERS)
        return Codebook(codewords, mean.astype(np.float32), np.sqrt(variance + 1e-6).astype(np.float32))

    def z_scores(self, descriptors: Floats) -> Floats:
        """(n,), the paper's equation 3: |distance − mean| / deviation, for the nearest codeword."""
        nearest, distance = nearest_codeword(descriptors, self.codewords)
        return np.asarray(np.abs(distance - self.mean[nearest]) / self.deviation[nearest], np.float32)


def _cluster_means(descriptors: Floats, count: int) -> Floats:
    """k-means++ on a few rows, then rounds over all. OpenCV is slow on all, and other cameras wait behind a refit."""
    few = descriptors[:: max(len(descriptors) // (SEEDING_ROWS_PER_CODEWORD * count), 1)]
    cv2.setRNGSeed(0)
    seeded = cv2.kmeans(few, count, None, (cv2.TERM_CRITERIA_MAX_ITER, 1, 0), 1, cv2.KMEANS_PP_CENTERS)[2]
    means = np.asarray(seeded, np.float32)
    for _ in range(KMEANS_ROUNDS):
        belongs = np.eye(count, dtype=np.float32).take(_nearest(descriptors, means), axis=0)
        members = belongs.sum(axis=0)[:, None]
        np.divide(belongs.T @ descriptors, members, out=means, where=members > 0)
    return means


def _nearest(descriptors: Floats, codewords: Floats) -> Indices:
    return np.asarray((descriptors.dot(codewords.T) - np.vecdot(codewords, codewords) / 2).argmax(axis=1))


def nearest_codeword(descriptors: Floats, codewords: Floats) -> tuple[Indices, Floats]:
    """Which it is, and how far, for each descriptor."""
    nearest = _nearest(descriptors, codewords)
    offset = descriptors - codewords.take(nearest, axis=0)
    return nearest, np.sqrt(np.vecdot(offset, offset))
