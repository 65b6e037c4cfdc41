import numpy as np
import pytest
from sklearn.cluster import KMeans

from offline_training.fit.clustering import MIN_PER_CLASS, cluster
from predictor.errors import InputError

FEATURES = ("mean_speed", "mean_running_speed", "max_speed")  # the first three statistics


def groups(sizes, seed=0):
    statistics = np.random.default_rng(seed).normal(1, 0.1, (sum(sizes), 14))
    statistics[:, :3] += np.arange(len(sizes)).repeat(sizes)[:, np.newaxis]
    return statistics


def test_ordinary_data_gets_the_classes_of_plain_k_means():
    statistics = groups([40, 10, 25])
    expected = KMeans(3, n_init=10, random_state=0).fit(statistics[:, :3]).cluster_centers_
    clustering = cluster("trips", statistics, FEATURES, 3, 0)
    assert clustering.classes.centroids == pytest.approx(expected[expected[:, 0].argsort()])
    assert (clustering.odd, clustering.sliced) == (0, False)


def test_a_few_odd_trips_change_nothing():
    usual = groups([30, 30, 30])
    odd = groups([3], seed=1)
    odd[:, :3] += 40
    with_odd, without = (cluster("trips", each, FEATURES, 3, 0) for each in (np.vstack((odd, usual)), usual))
    assert (with_odd.odd, with_odd.used[:4].tolist()) == (3, [False, False, False, True])
    assert np.array_equal(with_odd.classes.centroids, without.classes.centroids)
    assert np.array_equal(with_odd.classes.maximum, without.classes.maximum)


@pytest.mark.parametrize("seed", range(12))
def test_every_class_has_ten_members_however_skewed_and_few_the_trips(seed):
    rng, count = np.random.default_rng(seed), 2 + seed % 3
    statistics = groups([MIN_PER_CLASS * count + 4 * (seed // 3)], seed)
    statistics[:, :3] = rng.lognormal(0, 1, (len(statistics), 3))
    clustering = cluster("trips", statistics, FEATURES, count, 0)
    labels = clustering.classes.classify(statistics[clustering.used, :3])
    assert np.bincount(labels, minlength=count).min() >= MIN_PER_CLASS
    assert clustering.odd <= len(statistics) / 10
    speeds = [clustering.statistics[labels == index, 0].mean() for index in range(count)]
    assert speeds == sorted(speeds)


def test_trips_that_are_nearly_all_the_same_are_refused():
    statistics = np.vstack((np.ones((30, 14)), groups([5])))
    with pytest.raises(InputError, match="do not differ enough"):
        cluster("trips", statistics, FEATURES, 3, 0)
