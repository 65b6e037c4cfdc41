"""Gives a table a speed for each second, where its logger wrote rows at another pace.

The sampler holds a reading for a few seconds. That suits a row each second or oftener. Between slower or unevenly timed
rows it would make steps, which look like hard driving, and it would lose the stops of a logger that skips repeats.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import TypeAlias

import numpy as np

from firmware_bridge.logs.entries import NO_ENTRIES, Entries
from firmware_bridge.logs.findings import Unusable
from firmware_bridge.logs.tables.times import middle
from predictor.arrays import Bools, Floats, Ints

FARTHEST_ROWS_S = 3  # further apart, the class is that of a 1 Hz log in under two thirds of the seconds
_SLOW_S = 0.75  # with rows closer than this, each second has one of its own
_SLACK = 1.1  # for a logger whose clock runs a little slow
_BRIDGED_STEPS = 2.5  # one missing row is bridged; more are a hole
_ZERO_KMH, _AT_REST_KMH, _PULLING_AWAY_KMH = 0.001, 1, 15
_LONGEST_REST_S, _LONGEST_STEADY_S = 3600, 60  # a longer silence means that the logger was off
_FEWEST_TO_JUDGE, _MOST_TO_JUDGE = 500, 5000  # rows
_MOST_ADDED = 1 << 17  # seconds in one block

_Filler: TypeAlias = Callable[[Entries], Entries]  # gives the seconds to add between these rows


def oldest_first(blocks: Iterator[Entries]) -> Iterator[Entries]:
    """A table that has its newest row first is held whole."""
    first = next(blocks, NO_ENTRIES)
    steps_s = np.diff(first.time_s[:1000])
    steps_s = steps_s[steps_s != 0]
    if len(steps_s) and -3600 < middle(steps_s) < 0:
        yield Entries.joined(chain([first], blocks)).take(slice(None, None, -1))
    else:
        yield from chain([first], blocks)


def each_second(blocks: Iterator[Entries]) -> Iterator[Entries]:
    """Takes entries in order of time. The pace is judged anew wherever there is much driving: logs may be joined."""
    fill: _Filler | None = None
    carried = NO_ENTRIES
    for index, block in enumerate(blocks):
        if index == 0 or np.count_nonzero(np.abs(block.speed_kmh) > _PULLING_AWAY_KMH) >= _FEWEST_TO_JUDGE:
            fill = _filler(block)
        block, carried = Entries.joined([carried, block]), NO_ENTRIES
        if fill:
            yield from _filled(block, fill)
            carried = block.take(slice(-1, None))
        else:
            yield block
    if carried.size:
        yield carried


def _filler(entries: Entries) -> _Filler | None:
    """None if the rows can stay as they are."""
    known = entries.where(~np.isnan(entries.speed_kmh))
    steps_s = np.diff(known.time_s)
    moving = np.abs(known.speed_kmh) >= _AT_REST_KMH
    driven_s = steps_s[moving[1:] & (steps_s > 0)][:_MOST_TO_JUDGE]  # many loggers slow down while parked
    if len(driven_s) < 2:
        return None
    step_s = middle(driven_s)
    if _skips_repeats(known.speed_kmh, steps_s, step_s):
        return _held
    if step_s > FARTHEST_ROWS_S * _SLACK:
        raise Unusable(
            f"its speeds are {step_s:g} s apart, and beyond {FARTHEST_ROWS_S} s stops and accelerations do not show; "
            "log more often, or if the times are milliseconds, say so in the header, as in time_ms"
        )
    if step_s < _SLOW_S or _is_exactly_1_hz(driven_s.round(4)):
        return None
    return partial(_interpolated, _BRIDGED_STEPS * step_s)


def _is_exactly_1_hz(steps_s: Floats) -> bool:
    """Rows may be missing."""
    return bool(np.mean(steps_s % 1 == 0) > 0.9 and np.mean(steps_s == 1) > 0.4)


def _skips_repeats(speed_kmh: Floats, steps_s: Floats, step_s: float) -> bool:
    """The logger falls silent at stops, and hardly ever writes one speed twice in quick succession."""
    quick = steps_s <= _BRIDGED_STEPS * step_s
    repeats = np.count_nonzero(quick & (speed_kmh[1:] == speed_kmh[:-1]))
    if repeats > len(steps_s) / 200 or step_s > FARTHEST_ROWS_S:
        return False
    # A GPS never quite reads zero, and its silence may as well be a lost fix.
    reads_zero = np.abs(speed_kmh[:-1]) < _ZERO_KMH
    silent_stops = np.count_nonzero(~quick & (steps_s > 3) & _at_rest(speed_kmh) & reads_zero)
    return bool(silent_stops > max(repeats / 2, len(steps_s) / 2000))


def _at_rest(speed_kmh: Floats) -> Bools:
    """For each step, whether the vehicle may have stood throughout."""
    magnitude = np.abs(speed_kmh)
    return (magnitude[:-1] < _AT_REST_KMH) & (magnitude[1:] < _PULLING_AWAY_KMH)


def _held(entries: Entries) -> Entries:
    """Each speed holds until the next row. Of the power in between, nothing is known."""
    steady = np.abs(np.diff(entries.speed_kmh)) < _PULLING_AWAY_KMH
    longest_s = np.select([_at_rest(entries.speed_kmh), steady], [_LONGEST_REST_S, _LONGEST_STEADY_S])
    second, row_before = _seconds_between(entries.time_s, np.diff(entries.time_s) <= longest_s)
    return Entries.blank(second)._replace(speed_kmh=entries.speed_kmh[row_before])


def _interpolated(longest_s: float, entries: Entries) -> Entries:
    """The seconds between two speeds lie on a straight line."""
    known = entries.where(~np.isnan(entries.speed_kmh))
    second, _ = _seconds_between(known.time_s, np.diff(known.time_s) <= longest_s)
    if not len(second):
        return NO_ENTRIES
    speed_kmh, power_kw = (np.interp(second, known.time_s, values) for values in (known.speed_kmh, known.power_kw))
    return Entries.blank(second)._replace(speed_kmh=speed_kmh, power_kw=power_kw)


def _seconds_between(time_s: Floats, bridged: Bools) -> tuple[Floats, Ints]:
    """The whole seconds that lie inside the bridged steps, and the row before each."""
    first_s = np.floor(time_s[:-1]) + 1
    counts = np.where(bridged, np.ceil(time_s[1:]) - first_s, 0).clip(0).astype(np.int64)
    row_before = np.repeat(np.arange(len(counts)), counts)
    place_in_step = np.arange(len(row_before)) - row_before.searchsorted(row_before)
    return first_s[row_before] + place_in_step, row_before


def _filled(entries: Entries, fill: _Filler) -> Iterator[Entries]:
    """All rows but the last, with the seconds that are added after them. In parts, as a row may bring an hour."""
    elapsed_s = np.minimum(np.diff(entries.time_s), _LONGEST_REST_S).cumsum()
    cuts = np.flatnonzero(np.diff(elapsed_s // _MOST_ADDED)) + 1
    for start, stop in pairwise([0, *cuts.tolist(), entries.size - 1]):
        if start < stop:
            both = Entries.joined([entries.take(slice(start, stop)), fill(entries.take(slice(start, stop + 1)))])
            yield both.take(both.time_s.argsort(kind="stable"))
