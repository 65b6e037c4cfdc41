"""Finds a first guess at a loop: a stretch that a drive goes over twice."""

import math
from typing import NamedTuple

import numpy as np

from offline_training.routes.drives import Drive
from predictor.arrays import Floats

SHORTEST_CELLS, LONGEST_CELLS = 150, 8000  # of a loop
_OVERLAP_CELLS = 500  # a drive must repeat at least this much, or all of a shorter loop
_SMOOTH_CELLS = 5  # a repeat is a few cells off here and there
_TREND_CELLS = 60  # slower changes are traffic, and no mark of a place
_STOP_S = 8  # a longer stop is no clearer mark
_LEAST_ENERGY = 1e-3  # an even speed is like nothing
# The least correlation of a repeat of _OVERLAP_CELLS, which unrelated streets nearly reach, and of a far longer one.
_ALIKE_WHEN_SHORT, _ALIKE_WHEN_LONG = 0.6, 0.4
_LOOPS_IN_LAG = (3, 2, 1)  # the best lag may span several loops
_ALMOST = 0.8  # a part of that lag is the loop if it repeats this nearly as well
_SAME_LENGTH = 0.02


class Seed(NamedTuple):
    likeness: float
    first: int  # the drive's cell at which the loop begins
    cells: int


def find_seed(drive: Drive) -> Seed | None:
    longest = min(len(drive) - _OVERLAP_CELLS, LONGEST_CELLS)
    if longest <= SHORTEST_CELLS:
        return None
    profile = _profile(drive)
    score = _lag_scores(profile, longest)
    repeats = []
    for loops in _LOOPS_IN_LAG:
        if (lag := int(score.argmax()) / loops) >= SHORTEST_CELLS:
            low, high = round(lag * (1 - _SAME_LENGTH)), round(lag * (1 + _SAME_LENGTH))
            repeats.append(_best_repeat(profile, low + int(score[low:high].argmax())))
    seeds = list(filter(None, repeats))
    return next((seed for seed in seeds if seed.likeness >= _ALMOST * seeds[-1].likeness), None)


def most_typical(seeds: dict[Drive, Seed]) -> Drive:
    """A clear and recent repeat of a common length, so that a passing diversion does not become the route."""
    lengths = np.array([seed.cells for seed in seeds.values()])
    recency = np.array([drive.recency for drive in seeds])

    def merit(drive: Drive) -> float:
        alike = recency[abs(lengths / seeds[drive].cells - 1) <= _SAME_LENGTH].sum()
        return math.sqrt(alike * drive.recency) * seeds[drive].likeness ** 2

    return max(seeds, key=merit)


def _profile(drive: Drive) -> Floats:
    slowness = np.log(drive.duration_s.clip(max=_STOP_S))
    detail, trend = (np.convolve(slowness, np.full(n, 1 / n), "same") for n in (_SMOOTH_CELLS, _TREND_CELLS))
    profile: Floats = detail - trend
    return profile


def _lag_scores(profile: Floats, longest: int) -> Floats:
    """For each lag, how surely the profile is like itself."""
    spectrum = np.fft.rfft(profile, 1 << (2 * len(profile)).bit_length())
    products = np.fft.irfft(spectrum * spectrum.conj())[: longest + 1]
    score: Floats = products / np.sqrt(len(profile) - np.arange(longest + 1))
    score[:SHORTEST_CELLS] = -np.inf
    return score


def _best_repeat(profile: Floats, cells: int) -> Seed | None:
    width = min(max(cells, _OVERLAP_CELLS), len(profile) - cells)
    products = _sums(profile[:-cells] * profile[cells:], width)
    energy = _sums(profile * profile, width).clip(min=_LEAST_ENERGY * width)
    likeness = products / np.sqrt(energy[:-cells] * energy[cells:])
    best = int(likeness.argmax())
    if likeness[best] < max(_ALIKE_WHEN_SHORT * math.sqrt(_OVERLAP_CELLS / width), _ALIKE_WHEN_LONG):
        return None
    # All between a stretch and its repeat lies on the loop, so the seed begins in the stretch's middle.
    return Seed(float(likeness[best]), best + width // 2, cells)


def _sums(values: Floats, width: int) -> Floats:
    total = np.concatenate(([0], values.cumsum()))
    sums: Floats = total[width:] - total[:-width]
    return sums
