"""Learns the classes of trips or of snippets: scaling, PCA and k-means."""

from dataclasses import dataclass, replace

import numpy as np

from offline_training.fit.slices import slice_centres
from offline_training.fit.spikes import plausible
from predictor.arrays import Bools, Floats, Ints
from predictor.classes import Classes
from predictor.errors import InputError
from predictor.statistics import STATISTICS

PCA_FEATURES = 3
MIN_PER_CLASS = 10
_MOST_ODD = 0.1  # of the segments; more than that are no oddity, but a part of the route's driving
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
    used: Bools  # of the segments given; the others are spikes, or odd
    statistics: Floats  # (used segments, 14)
    features: Floats  # (used segments, features)
    labels: Ints  # (used segments,) class indices
    odd: int = 0  # segments that were left out, as so few would have made a class of their own
    sliced: bool = False  # whether boundaries were set by count, as k-means left a class too small

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.classes))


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
    """Classes for statistics (segments, 14), in order of their members' mean speed. PCA picks missing features.

    Each has MIN_PER_CLASS members, if there are that many. A few odd segments stretch the scaling and take a class
    for themselves, so they are left out and the rest is clustered again.
    """
    features = features or principal_components(statistics).leading_features
    values = _columns(statistics, features)
    sound = plausible(statistics, features)
    least = min(MIN_PER_CLASS, int(sound.sum()) // count)
    fewest_used = max(least * count, (1 - _MOST_ODD) * sound.sum())
    too_alike = InputError(f"the {level} do not differ enough in {', '.join(features)} for {count} classes; add logs")
    used = sound.copy()
    while True:
        if len(np.unique(values[used], axis=0)) < count:
            raise too_alike
        scaling = Classes(features, values[used].min(axis=0), values[used].max(axis=0), values[:count])
        points = scaling.scale(values[used])
        centres, labels = k_means(points, count, seed)
        sizes = np.bincount(labels, minlength=count)
        if sizes.min() >= least or used.sum() - sizes.min() < fewest_used:
            break
        used[used] = labels != sizes.argmin()
    if sliced := bool(sizes.min() < least):
        centres = slice_centres(points, centres, sizes, least)
    classes = replace(scaling, centroids=scaling.minimum + centres * scaling.span)
    labels = classes.classify(values[used])
    if np.bincount(labels, minlength=count).min() < least:
        raise too_alike
    mean_speeds = [statistics[used][labels == label, _MEAN_SPEED].mean() for label in range(count)]
    classes = replace(classes, centroids=classes.centroids[np.argsort(mean_speeds)])
    return replace(_classified(classes, statistics, used), odd=int(sound.sum() - used.sum()), sliced=sliced)


def classify(classes: Classes, statistics: Floats) -> Clustering:
    """Sorts segments into classes that exist already. Some may get none."""
    return _classified(classes, statistics, plausible(statistics, classes.features))


def _classified(classes: Classes, statistics: Floats, used: Bools) -> Clustering:
    values = _columns(statistics[used], classes.features)
    return Clustering(classes, used, statistics[used], values, classes.classify(values))


def _columns(statistics: Floats, features: tuple[str, ...]) -> Floats:
    return statistics[:, [STATISTICS.index(name) for name in features]]


def k_means(points: Floats, count: int, seed: int) -> tuple[Floats, Ints]:
    """The centres, and each point's."""
    from sklearn.cluster import KMeans

    fitted = KMeans(count, n_init=10, tol=1e-6, random_state=seed).fit(points)
    return fitted.cluster_centers_, fitted.labels_
