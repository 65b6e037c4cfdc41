import math

import numpy as np
import pytest

from predictor.sampler import NO_SPEED, Readings, Sampler
from predictor.thresholds import Thresholds
from tests.predictor import reference
from tests.support import concatenated, samples_of, split


def sampled(blocks):
    sampler = Sampler(Thresholds())
    return concatenated([*map(sampler.feed, blocks), sampler.finish()])


def test_reading_holds_for_three_seconds_and_then_there_is_no_speed():
    assert samples_of([10, *[math.nan] * 5]).speed.tolist() == [2560] * 4 + [NO_SPEED] * 2


def test_reversing_counts_by_magnitude_and_over_160_is_invalid():
    assert samples_of([-5, 161, 160]).speed_kmh.tolist() == [5, 5, 160]


def test_hole_of_decades_gives_121_seconds():
    samples = sampled([Readings.from_rows([(0, 10, 0), (1.7e9, 20, 0)])])
    assert samples.second.tolist() == [*range(4 + 121), 1_700_000_000]
    assert np.count_nonzero(samples.speed == NO_SPEED) == 121


def test_live_caller_gets_its_second_even_deep_in_a_hole():
    sampler, nothing = Sampler(Thresholds()), Readings.from_rows([])
    assert sampler.feed(Readings.from_rows([(9.5, 10, 0)]), 10).speed.tolist() == [2560]
    assert sampler.feed(nothing, 5000).second.tolist() == [*range(11, 134), 5000]
    assert sampler.feed(nothing, 5001).speed.tolist() == [NO_SPEED]


@pytest.mark.parametrize("seed", range(20))
def test_any_split_of_several_senders_equals_the_definition(seed):
    rng = np.random.default_rng(seed)
    time_s = rng.choice([0, 0.25, 0.5, 1, 3, 4, 124, 125, 300], 400, p=[0.2, 0.4, 0.2, 0.1, *[0.02] * 5]).cumsum()
    speed = np.where(rng.random(400) < 0.2, rng.choice([np.nan, 200], 400), rng.uniform(-5, 90, 400))
    readings = Readings(time_s, speed, rng.choice([0, 11, 23, 1 << 16, 2 << 16], 400))
    expected = reference.sample(list(zip(*(column.tolist() for column in readings), strict=True)))
    rows, silent = [], 0
    for second, sample in expected.items():
        silent = 0 if sample else silent + 1
        if silent <= 121:
            rows.append((second, *(sample or (-1, -1))))
    for parts in (0, 5, 400):
        assert list(zip(*sampled(split(readings, rng, parts)), strict=True)) == rows
