import math

import numpy as np
import pytest

from predictor.cutter import Cutter, Kind
from predictor.statistics import statistics
from predictor.thresholds import Thresholds
from tests.predictor import reference
from tests.support import samples_of

DRIVE = [0] + [5] + [36] * 60 + [5]


def cut(speeds, kind):
    cutter = Cutter(Thresholds())
    return [event for event in cutter.feed(samples_of(speeds))[1] + cutter.finish() if event.kind is kind]


def test_snippet_closes_on_the_21st_idle_second():
    assert len(cut(DRIVE + [0] * 19 + DRIVE, Kind.SNIPPET_CLOSES)) == 1
    first, _ = cut(DRIVE + [0] * 20 + DRIVE, Kind.SNIPPET_CLOSES)
    assert first.row == len(DRIVE) + 20


def test_trip_closes_on_the_121st_idle_second():
    assert len(cut(DRIVE + [0] * 119 + DRIVE, Kind.TRIP_CLOSES)) == 1
    first, _ = cut(DRIVE + [0] * 120 + DRIVE, Kind.TRIP_CLOSES)
    assert first.row == len(DRIVE) + 120


@pytest.mark.parametrize(
    ("kind", "idle_s"), [(Kind.SNIPPET_CLOSES, 21), (Kind.TRIP_CLOSES, 121), (Kind.SHIFT_ENDS, 301)]
)
def test_second_by_second_nothing_closes_a_second_early(kind, idle_s):
    cutter, samples = Cutter(Thresholds(shift_idle_s=300)), samples_of(DRIVE + [0] * 310)
    events = [cutter.feed(samples.take(slice(row, row + 1)))[1] for row in range(len(samples.second))]
    closing_rows = [row for row, each in enumerate(events) for event in each if event.kind is kind]
    assert closing_rows == [len(DRIVE) - 1 + idle_s]


@pytest.mark.parametrize("pause", [0, math.nan])
def test_shift_ends_after_two_hours_of_idle_or_hole(pause):
    assert not cut([*DRIVE, 0, *[pause] * 7198, *DRIVE], Kind.SHIFT_ENDS)
    assert len(cut([*DRIVE, 0, *[pause] * 7199, *DRIVE], Kind.SHIFT_ENDS)) == 1


@pytest.mark.parametrize(
    ("speeds", "partial"),
    [
        (DRIVE, False),
        (DRIVE[1:], False),
        (DRIVE[2:], True),
        (DRIVE[:-1], True),
        (DRIVE[:-1] + [math.nan] * 200, True),
        (DRIVE[:-1] + [0] + [math.nan] * 200, False),
        ([0] + [math.nan] * 9 + DRIVE[2:], True),
        (DRIVE[:-1] + [math.nan] * 30 + DRIVE[2:], False),
    ],
)
def test_trip_is_partial_only_if_cut_off_above_10_kmh(speeds, partial):
    assert [event.segment.partial for event in cut(speeds, Kind.TRIP_CLOSES)] == [partial]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("kind", "limit", "min_m"), [(Kind.SNIPPET_CLOSES, 20, 20), (Kind.TRIP_CLOSES, 120, 500)])
def test_segments_and_statistics_equal_the_definitions(seed, kind, limit, min_m):
    drive = reference.awkward_drive(np.random.default_rng(seed))
    samples, speeds = samples_of(drive), [None] * len(drive)
    for second, speed in zip(samples.second, samples.speed_kmh.tolist(), strict=True):
        speeds[second] = None if math.isnan(speed) else speed
    expected = [
        (first, last)
        for first, last in reference.segments(speeds, limit)
        if sum(v for v in speeds[first : last + 1] if v and v >= 1) / 3.6 >= min_m
    ]
    segments = [event.segment for event in cut(drive, kind)]
    assert expected
    assert [(segment.first_s, segment.last_s) for segment in segments] == expected
    for segment in segments:
        assert statistics(segment.sums) == pytest.approx(reference.statistics(speeds, segment.first_s, segment.last_s))
