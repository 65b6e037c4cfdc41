"""The 14 statistics of a trip or snippet, as ratios of integer sums that can be carried between blocks."""

import math
import operator
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from predictor.arrays import Floats, Ints
from predictor.sampler import NO_SENDER, NO_SPEED, STEPS_PER_KMH, Samples
from predictor.thresholds import Thresholds

KMH_PER_STEP = 1 / STEPS_PER_KMH
MPS_PER_STEP = KMH_PER_STEP / 3.6


class Term(IntEnum):
    """What one second adds to a segment. Terms are summed, except the last three, which are maxima."""

    SPEED = 0
    MOVING = 1
    IDLE = 2
    KNOWN = 3  # has a speed
    STEPPED = 4  # has an acceleration
    ACCELERATING = 5
    DECELERATING = 6
    CRUISING = 7
    IN_SHARES = 8  # idle, accelerating, decelerating or cruising
    GAIN = 9  # of speed, while accelerating
    LOSS = 10  # of speed, while decelerating
    STEP_SQUARED = 11
    ENERGY = 12  # the rise of speed squared
    STOP = 13  # the first second of a run of idle seconds
    MAX_SPEED = 14
    MAX_GAIN = 15
    MAX_LOSS = 16


SUMMED = int(Term.MAX_SPEED)
_MAXIMA = range(SUMMED, len(Term))
Sums: TypeAlias = tuple[int, ...]
NOTHING: Sums = (0,) * len(Term)


class Ratio(NamedTuple):
    numerator: Term
    denominator: Term | None
    scale: float
    unit: str


RATIOS = {
    "mean_speed": Ratio(Term.SPEED, Term.KNOWN, KMH_PER_STEP, "km/h"),
    "mean_running_speed": Ratio(Term.SPEED, Term.MOVING, KMH_PER_STEP, "km/h"),
    "max_speed": Ratio(Term.MAX_SPEED, None, KMH_PER_STEP, "km/h"),
    "max_acceleration": Ratio(Term.MAX_GAIN, None, MPS_PER_STEP, "m/s²"),
    "max_deceleration": Ratio(Term.MAX_LOSS, None, MPS_PER_STEP, "m/s²"),
    "mean_acceleration": Ratio(Term.GAIN, Term.ACCELERATING, MPS_PER_STEP, "m/s²"),
    "mean_deceleration": Ratio(Term.LOSS, Term.DECELERATING, MPS_PER_STEP, "m/s²"),
    "rms_acceleration": Ratio(Term.STEP_SQUARED, Term.STEPPED, MPS_PER_STEP**2, "m/s²"),
    "pke": Ratio(Term.ENERGY, Term.SPEED, MPS_PER_STEP, "m/s²"),
    "accelerating_share": Ratio(Term.ACCELERATING, Term.IN_SHARES, 1, ""),
    "decelerating_share": Ratio(Term.DECELERATING, Term.IN_SHARES, 1, ""),
    "cruising_share": Ratio(Term.CRUISING, Term.IN_SHARES, 1, ""),
    "idle_share": Ratio(Term.IDLE, Term.IN_SHARES, 1, ""),
    "stops_per_km": Ratio(Term.STOP, Term.SPEED, 1000 / MPS_PER_STEP, "1/km"),
}
STATISTICS = tuple(RATIOS)


class Selection:
    """Computes some of the statistics. A mean of nothing is 0."""

    def __init__(self, names: Sequence[str]) -> None:
        ratios = [RATIOS[name] for name in names]
        self._numerator = np.array([ratio.numerator for ratio in ratios])
        self._denominator = np.array([ratio.denominator or 0 for ratio in ratios])
        self._scale = np.array([ratio.scale for ratio in ratios])
        self._maxima = [index for index, ratio in enumerate(ratios) if ratio.denominator is None]
        self._roots = [index for index, name in enumerate(names) if name == "rms_acceleration"]
        self._stops = [index for index, ratio in enumerate(ratios) if ratio.numerator is Term.STOP]

    def __call__(self, sums: ArrayLike) -> Floats:
        """Sums (..., len(Term)) to statistics (..., names)."""
        totals = np.asarray(sums).T
        denominator = totals.take(self._denominator, axis=0).astype(np.float64)
        denominator[denominator == 0] = np.inf
        values: Floats = totals.take(self._numerator, axis=0).astype(np.float64)
        for index in self._maxima:
            denominator[index] = 1
        for index in self._stops:
            values[index] += 1  # the idle that closes a segment lies outside its sums, and counts as a stop
        values /= denominator
        np.multiply(values.T, self._scale, out=values.T)
        for index in self._roots:
            values[index] **= 0.5
        return values.T


statistics = Selection(STATISTICS)


def joined(first: Sums, second: Sums) -> Sums:
    if first is NOTHING:
        return second
    sums = list(map(operator.add, first, second))
    for term in _MAXIMA:
        sums[term] = first[term] if first[term] > second[term] else second[term]
    return tuple(sums)


def piece_sums(terms: Ints, starts: list[int]) -> Ints:
    """Sums (pieces, len(Term)) of the runs of seconds that begin at `starts`, from terms (len(Term), seconds)."""
    if len(starts) == terms.shape[1]:
        return terms.T
    summed = np.add.reduceat(terms[:SUMMED], starts, axis=1)
    maxima = np.maximum.reduceat(terms[SUMMED:], starts, axis=1)
    return np.concatenate((summed, maxima)).T


def running_sums(terms: Ints, before: Sums = NOTHING) -> Ints:
    """Sums (seconds, len(Term)) up to each second of terms (len(Term), seconds), going on from `before`."""
    sums = terms.copy()
    sums[:, 0] = joined(before, sums[:, 0].tolist())
    if sums.shape[1] == 1:
        return sums.T
    np.add.accumulate(sums[:SUMMED], axis=1, out=sums[:SUMMED])
    np.maximum.accumulate(sums[SUMMED:], axis=1, out=sums[SUMMED:])
    return sums.T


class Previous(NamedTuple):
    """What the next second's terms need to know of the past."""

    speed: int = 0
    sender: int = NO_SENDER
    idle: bool = False  # of the last second that had a speed


def moving_speed(samples: Samples, thresholds: Thresholds) -> Ints:
    """The speed, with 0 for a second that is idle or has none."""
    moving = samples.speed >= math.ceil(thresholds.idle_speed_kmh * STEPS_PER_KMH)
    return np.multiply(samples.speed, moving, dtype=np.int64)


def second_terms(samples: Samples, thresholds: Thresholds, previous: Previous) -> tuple[Ints, Previous]:
    """The terms (len(Term), seconds) of a block that is not empty, and what the next block needs."""
    known = samples.speed != NO_SPEED
    speed = moving_speed(samples, thresholds)
    moving = speed > 0
    idle = known & ~moving
    before = np.concatenate(([previous.speed], speed[:-1]))
    sender_before = np.concatenate(([previous.sender], samples.sender[:-1]))
    stepped = known & (samples.sender == sender_before)  # two senders differ, and that is no acceleration
    step = (speed - before) * stepped
    gain = np.maximum(step, 0)
    loss = gain - step
    limit = math.floor(thresholds.cruising_mps2 / MPS_PER_STEP)
    driven = moving & stepped
    accelerating = gain > limit
    decelerating = (loss > limit) & moving
    cruising = driven & ~(accelerating | decelerating)
    # A hole inside an idle does not make it two stops.
    idles = np.concatenate(([previous.idle], idle[known]))
    stop = np.zeros(len(speed), np.bool_)
    stop[known] = idles[1:] & ~idles[:-1]
    terms = np.array(  # in the order of Term
        [
            speed,
            moving,
            idle,
            known,
            stepped,
            accelerating,
            decelerating,
            cruising,
            driven | idle,
            gain * accelerating,
            loss * decelerating,
            step * step,
            gain * (speed + before),
            stop,
            speed,
            gain,
            loss,
        ],
        dtype=np.int64,
    )
    return terms, Previous(int(speed[-1]), int(samples.sender[-1]), bool(idles[-1]))
