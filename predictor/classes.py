"""Classes of trips or snippets: nearest centroid among a few scaled statistics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.statistics import Selection


@dataclass(frozen=True, eq=False)
class Classes:
    """Everything is in physical units. Arrays index classes from 0; users see them from 1."""

    features: tuple[str, ...]
    minimum: Floats  # (features,)
    maximum: Floats  # (features,)
    centroids: Floats  # (classes, features)

    def __len__(self) -> int:
        return len(self.centroids)

    @cached_property
    def span(self) -> Floats:
        return np.where(self.maximum > self.minimum, self.maximum - self.minimum, 1.0)

    @cached_property
    def scaled_centroids(self) -> Floats:
        return (self.centroids - self.minimum) / self.span

    @cached_property
    def measure(self) -> Selection:
        """Sums to the features, in physical units."""
        return Selection(self.features)

    def scale(self, features: Floats) -> Floats:
        """Each feature (..., features) runs from 0 to 1 over the training data."""
        return (features - self.minimum) / self.span

    def classify(self, features: Floats) -> Ints:
        """Features (..., features) to the index of the nearest centroid (...)."""
        points, centroids = self.scale(features).reshape(-1, len(self.features)), self.scaled_centroids
        # The squared distances (classes, points), less the part that is the same for every centroid.
        squared_lengths = (centroids * centroids).sum(axis=1, keepdims=True)
        distances = squared_lengths - 2 * centroids @ points.T
        nearest, least = np.zeros(len(points), np.intp), distances[0]
        for index in range(1, len(self)):  # several times faster than argmin along a short axis
            nearest[distances[index] < least] = index
            least = np.minimum(least, distances[index])
        return nearest.reshape(features.shape[:-1])
