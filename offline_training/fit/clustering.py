"""Learns the classes of trips or of snippets: scaling, PCA and k-means."""

from dataclasses import dataclass, replace

import numpy as np

from offline_training.fit.spikes import plausible
from predictor.arrays import Bools, Floats, Ints
from predictor.classes import Classes
from predictor.errors import InputError
from predictor.statistics import STATISTICS

PCA_FEATURES = 3
_MEAN_SPEED = STATISTICS.index("mean_speed")


@dataclass(frozen=True, eq=False)
class Components:
    """PCA of all 14 statistics, each scaled to 0..1."""

    loadings: Floats  # (components, 14)
    explained: Floats  # (components,) shares of the variance
    scores: Floats  # (segments, components)

    @property
    def leading_features(self) -> tuple[str, ...]:
        order = np.argsort(-np.abs(self.loadings[0]), kind="stable")
        return tuple(STATISTICS[index] for index in order[:PCA_FEATURES])


@dataclass(frozen=True, eq=False)
class Clustering:
    classes: Classes
    used: Bools  # of the segments given; the others are spikes
    statistics: Floats  # (used segments, 14)
    features: Floats  # (used segments, features)
    labels: Ints  # (used segments,) class indices


def principal_components(statistics: Floats) -> Components:
    """Fitted without the segments that hold a spike; the scores cover all."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import MinMaxScaler

    sound = statistics[plausible(statistics, STATISTICS)]
    if len(sound) <= PCA_FEATURES:
        sound = statistics
    scaler = MinMaxScaler().fit(sound)
    pca = PCA(svd_solver="full").fit(scaler.transform(sound))
    return Components(pca.components_, pca.explained_variance_ratio_, pca.transform(scaler.transform(statistics)))


def cluster(level: str, statistics: Floats, features: tuple[str, ...] | None, count: int, seed: int) -> Clustering:
    """Classes for statistics (segments, 14), in order of their members' mean speed. PCA picks missing features."""
    features = features or principal_components(statistics).leading_features
    used = plausible(statistics, features)
    statistics = statistics[used]
    values = statistics[:, [STATISTICS.index(name) for name in features]]
    if len(np.unique(values, axis=0)) < count:
        raise InputError(f"the {level} do not differ enough in {', '.join(features)} for {count} classes; add logs")
    classes = Classes(features, values.min(axis=0), values.max(axis=0), values[:count])
    centres, labels = k_means(classes.scale(values), count, seed)
    mean_speeds = [statistics[labels == label, _MEAN_SPEED].mean() for label in range(count)]
    order = np.argsort(mean_speeds)
    classes = replace(classes, centroids=classes.minimum + centres[order] * classes.span)
    return Clustering(classes, used, statistics, values, classes.classify(values))


def k_means(points: Floats, count: int, seed: int) -> tuple[Floats, Ints]:
    """The centres, and each point's."""
    from sklearn.cluster import KMeans

    fitted = KMeans(count, n_init=10, tol=1e-6, random_state=seed).fit(points)
    return fitted.cluster_centers_, fitted.labels_
