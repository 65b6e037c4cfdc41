"""A better way to a cycle: exchange pieces until the statistics match, never using one twice.

Each maximum is set by one anchor piece, and no other piece exceeds it. Every other statistic is a ratio of sums, so
its error is nearly a sum over the pieces. That lets one matrix product try a million replacements for a pair of them.
"""

from collections.abc import Iterator

import numpy as np

from offline_training.cycles.pool import MAXIMA, Pool
from offline_training.cycles.profile import whole_statistics
from predictor.arrays import Floats, Ints
from predictor.statistics import RATIOS, Term

_STARTS, _STEPS = 12, 200
_PAIRS, _MOST_PARTNERS = 1_000_000, 4000  # tried in each step
_GOOD_ENOUGH = 0.0015
_LENGTH_WEIGHT = 0.3
_ANCHOR_SLACK = 0.002
_TOO_LONG_OR_SHORT = 100.0


def search(pool: Pool, shortest_s: int, longest_s: int, seed: int) -> list[int] | None:
    rng, duration_s = np.random.default_rng(seed), (shortest_s + longest_s) / 2

    def cost(cycle: list[int]) -> float:
        errors, length_s = pool.errors(cycle), pool.total(cycle)[Term.KNOWN]
        beyond = max(shortest_s - length_s, length_s - longest_s, 0) / duration_s
        return float(np.sqrt(np.mean(errors**2)) + (_TOO_LONG_OR_SHORT * (1 + beyond) if beyond else 0))

    best: list[int] = []
    length_weight = _LENGTH_WEIGHT
    for _ in range(_STARTS):
        anchors, free = _anchors(pool, duration_s, rng)
        for cycle in _exchanges(pool, anchors, free, duration_s, length_weight, rng):
            best = min(best, cycle, key=cost)
        if cost(best) < _GOOD_ENOUGH:
            break
        if cost(best) >= _TOO_LONG_OR_SHORT:
            length_weight *= 3
    return list(rng.permutation(best).tolist()) if cost(best) < _TOO_LONG_OR_SHORT else None


def _anchors(pool: Pool, duration_s: float, rng: np.random.Generator) -> tuple[list[int], Ints]:
    """The pieces that set the maxima, and those that may go with them."""
    target = pool.target.statistics[MAXIMA]
    over = whole_statistics(pool.sums)[:, MAXIMA] / np.where(target, target, 1) - 1
    anchors: list[int] = []
    for column in rng.permutation(len(MAXIMA)):
        misfit = np.abs(over[:, column]) + np.delete(over, column, axis=1).clip(0).sum(axis=1)
        misfit[pool.duration_s > duration_s / 2 - pool.duration_s[anchors].sum()] = np.inf
        if misfit.min() + _ANCHOR_SLACK < np.abs(over[anchors, column].max(initial=-1)):
            anchors.append(int(rng.choice(np.flatnonzero(misfit <= misfit.min() + _ANCHOR_SLACK))))
    excess = (over - over[anchors].max(axis=0, initial=0)).max(axis=1)
    excess[anchors] = np.inf
    # Where too little driving stays below the maxima, the least excessive is let in.
    order = np.argsort(excess, kind="stable")[: len(excess) - len(anchors)]
    enough = pool.duration_s[order].cumsum().searchsorted(3 * duration_s) + 1
    return anchors, order[: max(enough, np.count_nonzero(excess <= 0))]


def _errors_of_sums(pool: Pool, sums: Ints, duration_s: float) -> Floats:
    """What sums (..., len(Term)) add to the relative error of each ratio and of the length, near the target."""
    expected = np.maximum(pool.target_sums, 1) * (duration_s / pool.target_sums[Term.KNOWN])
    shares = sums / expected
    ratios = [
        (shares[..., ratio.numerator] - shares[..., ratio.denominator]) / (2 if name == "rms_acceleration" else 1)
        for name, ratio in RATIOS.items()
        if ratio.denominator is not None
    ]
    return np.stack([*ratios, shares[..., Term.KNOWN]], axis=-1)


def _exchanges(
    pool: Pool, anchors: list[int], free: Ints, duration_s: float, length_weight: float, rng: np.random.Generator
) -> Iterator[list[int]]:
    """Ever better cycles, on the whole: a step may go uphill, or the search would stick."""
    order = rng.permutation(free)
    chosen = order[: pool.duration_s[order].cumsum().searchsorted(duration_s - pool.duration_s[anchors].sum())].tolist()
    # The last row is no piece at all, so that the number of pieces can change.
    none, errors = len(pool.sums), np.zeros((len(pool.sums) + 1, len(RATIOS) - len(MAXIMA) + 1), np.float32)
    errors[:none] = _errors_of_sums(pool, pool.sums, duration_s)
    fixed = _errors_of_sums(pool, pool.total(anchors), duration_s).astype(np.float32)
    errors[:, -1] *= length_weight
    fixed[-1] = (fixed[-1] - 1) * length_weight
    now = np.inf
    for step in range(_STEPS):
        kept = rng.permutation(chosen)[rng.choice([1, 2, 2, 2, 3]) :].astype(np.intp)
        order = rng.permutation(free[~np.isin(free, kept)])
        split = min(_PAIRS // _MOST_PARTNERS, len(order) // 2)
        ones, partners = np.append(order[:split], none), np.append(order[split : split + _MOST_PARTNERS], none)
        with_one, partner = errors[ones] + (fixed + errors[kept].sum(axis=0)), errors[partners]
        squares = 2 * with_one @ partner.T
        squares += (partner * partner).sum(axis=1)
        nearest = squares.argmin(axis=1)
        least = squares[np.arange(len(ones)), nearest] + (with_one * with_one).sum(axis=1)
        one = least.argmin()
        if least[one] < now * (1 + 0.6 * (1 - step / _STEPS)):
            now, chosen = least[one], [*kept.tolist(), *({int(ones[one]), int(partners[nearest[one]])} - {none})]
            yield anchors + chosen
