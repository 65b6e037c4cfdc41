"""How well classes stand apart."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import pairwise_distances, silhouette_samples

from offline_training.fit.clustering import Clustering, k_means
from predictor.arrays import Floats, Ints

MOST_POINTS = 3000  # every pair is measured
CLEAR, WEAK = 0.5, 0.25  # mean silhouettes


@dataclass(frozen=True, eq=False)
class Separation:
    rows: Ints  # the sample of the clustering's segments that was measured
    labels: Ints
    silhouettes: Floats
    within: list[float]  # the mean distance between a class's members, in scaled features
    between: Floats  # (classes, classes) between centroids
    by_count: dict[int, float]  # the mean silhouette for other numbers of classes

    def of_class(self, index: int) -> float:
        return float(self.silhouettes[self.labels == index].mean())


def separation(clustering: Clustering) -> Separation:
    classes, order = clustering.classes, np.random.default_rng(0).permutation(len(clustering.labels))
    # A few of each class, however rare.
    rare = [order[clustering.labels[order] == index][:5] for index in range(len(classes))]
    rows = np.unique(np.concatenate([order[:MOST_POINTS], *rare]))
    points, labels = classes.scale(clustering.features[rows]), clustering.labels[rows]
    distances = pairwise_distances(points)

    def silhouettes(of: Ints) -> Floats:
        return np.asarray(silhouette_samples(distances, of, metric="precomputed"))

    members = [labels == index for index in range(len(classes))]
    counts = range(2, min(7, len(np.unique(points, axis=0))))
    return Separation(
        rows=rows,
        labels=labels,
        silhouettes=silhouettes(labels),
        within=[float(distances[np.ix_(m, m)].sum() / max(1, m.sum() * (m.sum() - 1))) for m in members],
        between=pairwise_distances(classes.scaled_centroids),
        by_count={
            n: float(silhouettes(labels if n == len(classes) else k_means(points, n, 0)[1]).mean()) for n in counts
        },
    )


def in_words(silhouette: float) -> str:
    return "clear" if silhouette >= CLEAR else "weak" if silhouette >= WEAK else "very weak"
