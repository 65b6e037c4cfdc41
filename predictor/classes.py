"""Classes of trips or snippets: nearest centroid among a few scaled statistics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.statistics import STATISTICS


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
    def columns(self) -> Ints:
        return np.array([STATISTICS.index(name) for name in self.features])

    @cached_property
    def span(self) -> Floats:
        return np.where(self.maximum > self.minimum, self.maximum - self.minimum, 1.0)

    @cached_property
    def scaled_centroids(self) -> Floats:
        return (self.centroids - self.minimum) / self.span

    def scale(self, statistics: Floats) -> Floats:
        """Statistics (..., 14) to features (..., features) that run from 0 to 1 over the training data."""
        return (statistics[..., self.columns] - self.minimum) / self.span

    def classify(self, statistics: Floats) -> Ints:
        """Statistics (..., 14) to the index of the nearest centroid (...)."""
        offsets = self.scale(statistics)[..., np.newaxis, :] - self.scaled_centroids
        nearest: Ints = (offsets * offsets).sum(axis=-1).argmin(axis=-1)
        return nearest
