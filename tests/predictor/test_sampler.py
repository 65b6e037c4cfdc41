import math

import numpy as np
import pytest

from predictor.sampler import NO_SPEED, Readings, Sampler
from predictor.senders import Sender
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
    speed = np.where(
        rng.random(400) < 0.2, rng.choice([np.nan, 200], 400), rng.choice([-1, 1], 400) * rng.uniform(1, 90, 400)
    )
    readings = Readings(time_s, speed, rng.choice([0, 11, 23, 1 << 16, 2 << 16], 400))
    expected = reference.sample(list(zip(*(column.tolist() for column in readings), strict=True)))
    rows, silent = [], 0
    for second, sample in expected.items():
        silent = 0 if sample else silent + 1
        if silent <= 121:
            rows.append((second, *(sample or (-1, -1))))
    for parts in (0, 5, 400):
        assert list(zip(*sampled(split(readings, rng, parts)), strict=True)) == rows


BEST, STAND_IN = Sender(rank=0).pack(), Sender(rank=1).pack()


def readings_of(speeds_by_sender):
    """Of speeds at 1 Hz."""
    rows = [(t, speed, sender) for sender, speeds in speeds_by_sender.items() for t, speed in enumerate(speeds)]
    return Readings.from_rows(sorted(rows, key=lambda row: row[0]))


@pytest.mark.parametrize("other", [STAND_IN, Sender(rank=0, address=11).pack()])
def test_sender_stuck_at_zero_gives_way_in_the_fifth_second_and_stays_out_at_the_next_stop(other):
    drive = [0, 0, 10, 20, 30, 40, 50, 50, 20, 0, 0, 0, 10]
    sampler = Sampler(Thresholds())
    samples = sampler.feed(readings_of({BEST: [0] * len(drive), other: drive}), len(drive) - 1)
    assert samples.speed_kmh.tolist() == [0] * 6 + drive[6:]
    assert sampler.stuck == {BEST}


def test_stuck_sender_gives_no_speed_on_its_own_and_returns_once_it_reports_driving():
    samples = sampled([readings_of({BEST: [0] * 12 + [1.5, 30], STAND_IN: [40] * 6})])
    assert samples.sender.tolist() == [BEST] * 4 + [STAND_IN] * 5 + [-1] * 4 + [BEST]


@pytest.mark.parametrize(
    "stand_in",
    [
        [40, 25, 10, 0, 0, 0, 0, 0, 0, 5, 10, 15, 20, 25, 30],  # it is quicker to pull away
        [40, 25, 10, 3, 6, 2, 30, 7, 4, 5, 30, 1, 7, 10, 15],  # noise
        [17] * 15,  # frozen
    ],
)
def test_sender_at_a_true_stop_is_not_overruled(stand_in):
    drive = [40, 25, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 10, 15]
    assert sampled([readings_of({BEST: drive, STAND_IN: stand_in})]).speed_kmh.tolist() == drive


@pytest.mark.parametrize("seed", range(5))
def test_any_split_finds_the_same_senders_stuck(seed):
    rng = np.random.default_rng(seed)
    runs = {sender: rng.choice([0, 0, 4, 17, 40, np.nan, np.nan], 200) for sender in (BEST, BEST + 256, STAND_IN)}
    readings = readings_of({sender: speeds.repeat(rng.integers(1, 15, 200)) for sender, speeds in runs.items()})
    whole = sampled([readings])
    best_is_valid = ~np.isnan(readings.speed_kmh[readings.sender == BEST])
    assert STAND_IN in whole.sender[best_is_valid.nonzero()]
    for parts in (20, 200, 3000):
        assert np.array_equal(sampled(split(readings, rng, parts)), whole)
