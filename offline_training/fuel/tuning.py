"""The one optimiser that tunes every strategy: CMA-ES, on a fresh draw of the shifts in each generation."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import cma
import numpy as np

from offline_training.fuel.duty import Duty
from offline_training.fuel.ecms import LANES
from predictor.arrays import Floats, Ints

# From LANES candidates and a duty, to each candidate's fuel and the first one's operating points.
Drive: TypeAlias = Callable[[Floats, Duty], tuple[Floats, Ints]]

_DRAWN_S = 30 * 3600
_AVERAGED = 0.3  # the last share of the generations. Each draw pulls its own way, and their mean is steadier
_DIGITS = 4  # after the point, so that what is scored is what is printed


@dataclass(frozen=True)
class Tuner:
    duties: Sequence[Duty]
    generations: int
    seed: int
    threads: Executor
    progress: Callable[[], object]  # called for each generation

    def tune(self, drive: Drive, first: Floats, steps: Floats) -> Floats:
        """The numbers that burn least. Those whose step is 0 stay as they are."""
        rng, free = np.random.default_rng(self.seed), steps != 0
        if not free.any():
            return first
        options = {"popsize": LANES, "verbose": -9, "seed": np.nan, "randn": lambda *shape: rng.standard_normal(shape)}
        search = cma.CMAEvolutionStrategy(np.zeros(np.count_nonzero(free)), 1, options)

        def numbers(moves: Floats) -> Floats:
            moved = first.copy()
            moved[free] += steps[free] * moves
            return moved

        means = []
        for _ in range(self.generations):
            moves = search.ask()
            drives = self.threads.map(partial(drive, np.array([numbers(move) for move in moves])), self._draw(rng))
            search.tell(moves, np.sum([fuel_g for fuel_g, _ in drives], axis=0).tolist())
            means.append(search.mean.copy())
            self.progress()
        return numbers(np.mean(means[int(len(means) * (1 - _AVERAGED)) :], axis=0)).round(_DIGITS)

    def _draw(self, rng: np.random.Generator) -> list[Duty]:
        """The longest first, so that the threads finish together."""
        drawn, seconds = [], 0
        for index in rng.permutation(len(self.duties)):
            drawn.append(self.duties[index])
            seconds += len(drawn[-1])
            if seconds >= _DRAWN_S:
                break
        return sorted(drawn, key=len, reverse=True)
