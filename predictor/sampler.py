"""Turns speed readings at any rate, from any number of senders, into one sample a second."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.senders import SenderChoice
from predictor.thresholds import Thresholds

# Samples are integers of J1939's resolution, so their sums do not depend on how the input is split.
STEPS_PER_KMH = 256
NO_SPEED = -1
NO_SENDER = -1


class Readings(NamedTuple):
    """Speed as it was received, in order of time. NaN marks a moment that has no valid speed."""

    time_s: Floats
    speed_kmh: Floats
    sender: Ints  # see `Sender.pack`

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


def newest_at(second: Ints, time_s: Floats, values: Floats, max_age_s: int) -> Floats:
    """For each second, the newest value that is stamped on it or at most `max_age_s` before; NaN if there is none."""
    if not len(time_s):
        return np.full(len(second), np.nan)
    newest = time_s.searchsorted(second, side="right") - 1
    fresh = (newest >= 0) & (second - time_s[newest] <= max_age_s)
    return np.where(fresh, values[newest], np.nan)


def ends_of_seconds(time_s: Floats) -> Ints:
    """The last row of each second. Of one sender's valid readings, `newest_at` can choose no others."""
    second = np.ceil(time_s)
    return np.flatnonzero(np.diff(second, append=np.inf))


def in_steps(speed_kmh: Floats) -> Floats:
    """The magnitude, in whole steps."""
    steps: Floats = np.rint(np.abs(speed_kmh) * STEPS_PER_KMH)
    return steps


class Sampler:
    def __init__(self, thresholds: Thresholds, first_s: int | None = None, whole_holes: bool = False) -> None:
        """Samples begin at `first_s`, by default the first whole second of the readings."""
        self._whole_holes = whole_holes
        self.thresholds = thresholds
        self._next_s = first_s
        self._latest_s = -math.inf
        self._heard_s: float | None = None
        self._held: dict[int, tuple[float, float]] = {}  # each sender's last time and speed, while they still count
        self._choice = SenderChoice()

    @property
    def stuck(self) -> frozenset[int]:
        """The senders that are not believed now, as they reported rest while another reported driving."""
        return self._choice.stuck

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

        valid = self.thresholds.allows(speed_kmh)
        time_s, speed, sender = time_s[valid], in_steps(speed_kmh[valid]), sender[valid]
        second = self._seconds(time_s, self._next_s, last_s, live)
        self._next_s = max(self._next_s, last_s + 1)

        offers, max_age_s = {}, self.thresholds.max_age_s
        for each in {*self._held, *_distinct(sender)}:
            own = sender == each
            held_s, held_speed = self._held.pop(each, (-math.inf, math.nan))
            own_s, own_speed = np.concatenate(([held_s], time_s[own])), np.concatenate(([held_speed], speed[own]))
            offers[each] = newest_at(second, own_s, own_speed, max_age_s)
            if last_s - own_s[-1] < max_age_s:
                self._held[each] = own_s[-1], own_speed[-1]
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

    def _choose(self, second: Ints, offers: dict[int, Floats]) -> Samples:
        """`offers` holds what each sender has for each second, or NaN."""
        speed, sender = np.full(len(second), NO_SPEED, np.int32), np.full(len(second), NO_SENDER, np.int32)
        first_open = 0
        if len(offers) <= 1 and not self.stuck and len(second) > 1:
            # A lone sender, as in any table, leaves nothing to choose. The choice need only see how it ends.
            first_open = len(second) - 1
            for each, offer in offers.items():
                known = ~np.isnan(offer)
                speed[known], sender[known] = offer[known], each
        offers_kmh = {each: (offer[first_open:] / STEPS_PER_KMH).tolist() for each, offer in offers.items()}
        for index, row in enumerate(range(first_open, len(second))):
            speeds_kmh = {each: kmh[index] for each, kmh in offers_kmh.items() if not math.isnan(kmh[index])}
            if (chosen := self._choice.choose(speeds_kmh)) is not None:
                speed[row], sender[row] = offers[chosen][row], chosen
        return Samples(second, speed, sender)


def _distinct(values: Ints) -> set[int]:
    """Quick where the values come in long runs."""
    ends_a_run = values[1:] != values[:-1]
    return {*values[:-1][ends_a_run].tolist(), *values[-1:].tolist()}
