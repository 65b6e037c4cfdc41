"""Turns speed readings at any rate, from any number of senders, into one sample a second."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.thresholds import Thresholds

# Samples are integers of J1939's resolution, so their sums do not depend on how the input is split.
STEPS_PER_KMH = 256
NO_SPEED = -1
NO_SENDER = -1
# A sender is a number whose bits from here up are its rank. A lower rank is better.
RANK_SHIFT = 16


class Readings(NamedTuple):
    """Speed as it was received, in order of time. NaN marks a moment that has no valid speed."""

    time_s: Floats
    speed_kmh: Floats
    sender: Ints

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[float, float, int]]) -> "Readings":
        time_s, speed_kmh, sender = zip(*rows, strict=True) if rows else ((), (), ())
        return cls(np.array(time_s, np.float64), np.array(speed_kmh, np.float64), np.array(sender, np.int32))

    def take(self, rows: slice | Ints) -> "Readings":
        return Readings(self.time_s[rows], self.speed_kmh[rows], self.sender[rows])


class Samples(NamedTuple):
    """Consecutive whole seconds, except that a hole is cut short once it has closed the trip."""

    second: Ints
    speed: Ints  # in 1/256 km/h, or NO_SPEED
    sender: Ints  # NO_SENDER where there is no speed

    @classmethod
    def joined(cls, blocks: Sequence["Samples"]) -> "Samples":
        return cls(*map(np.concatenate, zip(*blocks, strict=True))) if len(blocks) > 1 else blocks[0]

    def take(self, rows: slice) -> "Samples":
        return Samples(self.second[rows], self.speed[rows], self.sender[rows])

    @property
    def speed_kmh(self) -> Floats:
        """NaN where there is no speed."""
        return np.where(self.speed == NO_SPEED, np.nan, self.speed / STEPS_PER_KMH)


class Sampler:
    def __init__(self, thresholds: Thresholds, first_s: int | None = None, whole_holes: bool = False) -> None:
        """Samples begin at `first_s`, by default the first whole second of the readings."""
        self._whole_holes = whole_holes
        self.thresholds = thresholds
        self._next_s = first_s
        self._latest_s = -math.inf
        self._heard_s: float | None = None
        self._newest: dict[int, tuple[float, int]] = {}
        self._sender = NO_SENDER

    def feed(self, readings: Readings, now_s: int | None = None) -> Samples:
        """The seconds before the last reading; a later reading may still be stamped on that one.

        A live caller passes `now_s` to get that second too, even deep inside a hole.
        """
        return self._sample(readings, now_s, live=now_s is not None)

    def finish(self) -> Samples:
        """The last second of a recording, if its last reading is stamped on one."""
        last_s = math.floor(self._latest_s) if math.isfinite(self._latest_s) else None
        return self._sample(Readings.from_rows([]), last_s, live=False)

    def _sample(self, readings: Readings, last_s: int | None, live: bool) -> Samples:
        time_s, speed_kmh, sender = readings
        if len(time_s):
            self._latest_s = float(time_s[-1])
            settled_s = math.ceil(self._latest_s) - 1
            last_s = settled_s if last_s is None else max(last_s, settled_s)
        if last_s is None:
            return Samples(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.int32))
        if self._next_s is None:
            self._next_s = math.ceil(time_s[0]) if len(time_s) else last_s

        magnitude = np.abs(speed_kmh)
        valid = magnitude <= self.thresholds.max_speed_kmh
        time_s, sender = time_s[valid], sender[valid]
        speed = np.rint(magnitude[valid] * STEPS_PER_KMH).astype(np.int32)

        second = self._seconds(time_s, self._next_s, last_s, live)
        self._next_s = max(self._next_s, last_s + 1)
        offers, full_rank = {}, math.inf
        for each in sorted({*self._newest, *_distinct(sender)}):
            own = (sender == each).nonzero()[0]
            held = self._newest.pop(each, (-math.inf, NO_SPEED))
            newest = (time_s.item(own[-1]), speed.item(own[-1])) if len(own) else held
            if last_s - newest[0] < self.thresholds.max_age_s:
                self._newest[each] = newest
            if each >> RANK_SHIFT <= full_rank:  # or a better sender has every second
                offers[each] = self._offer(held, time_s.take(own), speed.take(own), second)
                full_rank = full_rank if np.count_nonzero(offers[each] == NO_SPEED) else each >> RANK_SHIFT
        return self._choose(second, offers)

    def _seconds(self, time_s: Floats, first_s: int, last_s: int, live: bool) -> Ints:
        """`first_s` to `last_s`, without the part of each hole that comes after the trip has closed."""
        max_age_s = self.thresholds.max_age_s
        reach_s = max_age_s + self.thresholds.trip_idle_s + 1
        if self._heard_s is None:
            self._heard_s = first_s - 1 - max_age_s
        before_s, self._heard_s = self._heard_s, time_s.item(-1) if len(time_s) else self._heard_s
        if self._whole_holes or (live and first_s == last_s):
            return np.arange(first_s, last_s + 1, dtype=np.int64)
        heard_s = np.concatenate(([before_s], time_s))
        holes = np.flatnonzero(np.diff(heard_s) > reach_s)
        starts = [first_s, *(max(first_s, math.ceil(t)) for t in heard_s[holes + 1])]
        ends = [min(last_s, math.floor(t) + reach_s) for t in (*heard_s[holes], self._heard_s)]
        if live and max(first_s, ends[-1] + 1) <= last_s:
            starts.append(last_s)
            ends.append(last_s)
        return np.concatenate([np.arange(a, b + 1, dtype=np.int64) for a, b in zip(starts, ends, strict=True)])

    def _offer(self, held: tuple[float, int], time_s: Floats, speed: Ints, second: Ints) -> Ints:
        """What one sender has for each second."""
        time_s, speed = np.concatenate(([held[0]], time_s)), np.concatenate(([held[1]], speed))
        newest = time_s[1:].searchsorted(second, side="right")
        return np.where(second - time_s[newest] <= self.thresholds.max_age_s, speed[newest], NO_SPEED)

    def _choose(self, second: Ints, offers: dict[int, Ints]) -> Samples:
        """The best rank speaks. Within a rank, the current sender until it has nothing, then the lowest."""
        speed, sender = np.empty((2, len(second)), np.int32)
        if not len(second):
            return Samples(second, speed, sender)
        edges = {0, len(second)}
        for offer in offers.values() if len(second) > 1 else ():
            edges.update((_changes(offer == NO_SPEED) + 1).tolist())
        for start, stop in pairwise(sorted(edges)):
            able = [each for each, offer in offers.items() if offer.item(start) != NO_SPEED]
            if not able:
                speed[start:stop], sender[start:stop], self._sender = NO_SPEED, NO_SENDER, NO_SENDER
                continue
            if self._sender not in able or self._sender >> RANK_SHIFT > able[0] >> RANK_SHIFT:
                self._sender = able[0]
            speed[start:stop] = offers[self._sender][start:stop]
            sender[start:stop] = self._sender
        return Samples(second, speed, sender)


def _changes(values: np.ndarray) -> Ints:
    """The rows after which the value changes."""
    changed: Ints = (values[1:] != values[:-1]).nonzero()[0]
    return changed


def _distinct(values: Ints) -> set[int]:
    return {*values[_changes(values)].tolist(), *values[-1:].tolist()}
