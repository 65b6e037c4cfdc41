"""The paper's way to a cycle: sample many from the hidden Markov model, and keep the best (its Eq. 4)."""

import random
from collections.abc import Iterator

import numpy as np

from offline_training.cycles.pool import Pool
from predictor.model import Model

CYCLES = 500
_MOST_MISFITS = 200  # pieces in a row that would make the cycle too long


def sample(pool: Pool, model: Model, shortest_s: int, longest_s: int, seed: int) -> list[int] | None:
    rng, durations_s, cycles = random.Random(seed), pool.duration_s.tolist(), []
    alike = [
        [
            np.flatnonzero((pool.trip_class == trip) & (pool.snippet_class == snippet)).tolist()
            for snippet in range(len(model.snippets))
        ]
        for trip in range(len(model.trips))
    ]
    for _ in range(CYCLES):
        cycle: list[int] = []
        length_s, misfits = 1, 0
        for piece in _pieces(pool, model, alike, rng):
            misfits = misfits + 1 if length_s + durations_s[piece] > longest_s else 0
            if not misfits:
                cycle.append(piece)
                length_s += durations_s[piece]
            if length_s >= shortest_s or misfits > _MOST_MISFITS:
                break
        if length_s >= shortest_s:
            cycles.append(cycle)
    return min(cycles, key=lambda cycle: pool.errors(cycle).sum(), default=None)


def _pieces(pool: Pool, model: Model, alike: list[list[list[int]]], rng: random.Random) -> Iterator[int]:
    """Without end. Classes that the pool lacks are left out of each draw."""
    emission = (model.emission * [list(map(bool, row)) for row in alike]).tolist()
    present, belief = np.any(emission, axis=1), model.initial
    while True:
        (trip,) = rng.choices(range(len(alike)), (belief * present).tolist())
        for members in rng.choices(alike[trip], emission[trip], k=rng.choice(pool.snippets_per_trip[trip])):
            yield rng.choice(members)
        belief = model.transition[trip]
