import numpy as np

from offline_training.shifts import cut_shifts
from offline_training.trip_lengths import layover_advice
from predictor.thresholds import Thresholds
from tests.support import samples_of
from tests.synthetic import LAYOVER_S, NORMAL, synthetic_shift


def advice(layovers_s):
    runs = [np.trim_zeros(synthetic_shift(seed, [NORMAL], 8000)) for seed in range(len(layovers_s))]
    speeds = np.concatenate([[0], *(np.r_[run, np.zeros(s)] for run, s in zip(runs, layovers_s, strict=True))])
    return layover_advice(list(cut_shifts([samples_of(speeds)], Thresholds())), Thresholds())


def test_regular_trips_need_no_advice():
    assert advice([LAYOVER_S] * 12) is None


def test_short_layovers_give_a_limit_just_under_them():
    assert "--trip-idle-s 70 --min-trip-m 4100" in advice([75, LAYOVER_S] * 6)
    assert "--trip-idle-s 50" in advice([55] * 12)
