"""A driving cycle of a wanted length, and how well it stands for its route."""

import math
from dataclasses import dataclass

import numpy as np

from offline_training.cycles.pool import Pool, relative_errors
from offline_training.cycles.profile import Profile, profile_of
from offline_training.cycles.sampling import sample
from offline_training.cycles.search import search
from predictor.arrays import Floats, Ints
from predictor.errors import InputError
from predictor.model import Model
from predictor.statistics import KMH_PER_STEP, MPS_PER_STEP, RATIOS

DURATIONS_S = range(60, 86_401)
LENGTH_TOLERANCE = 0.02
_POOR = 0.05
_POOR_MATCH = " That is a poor match: it needs a longer cycle, or more snippets without holes and spikes."
FORMATS = {"tripcast": ("time_s,speed_kmh", KMH_PER_STEP, 3), "fastsim": ("cycSecs,cycMps", MPS_PER_STEP, 4)}


@dataclass(frozen=True, eq=False)
class Cycle:
    speed: Ints  # in 1/256 km/h, at 1 Hz
    pieces: list[int]
    achieved: Profile
    target: Profile

    @property
    def errors(self) -> Floats:
        return relative_errors(self.achieved.statistics, self.target.statistics)

    def csv(self, file_format: str) -> str:
        header, scale, decimals = FORMATS[file_format]
        return f"{header}\n" + "".join(f"{t},{v:.{decimals}f}\n" for t, v in enumerate((self.speed * scale).tolist()))

    def table(self) -> list[list[str]]:
        rows = zip(RATIOS.items(), self.target.statistics, self.achieved.statistics, self.errors, strict=True)
        return [
            ["", "target", "achieved", "error"],
            *(
                [f"{name} ({r.unit})" if r.unit else name, f"{a:.3f}", f"{b:.3f}", f"{error:.2%}"]
                for (name, r), a, b, error in rows
            ),
        ]

    def __str__(self) -> str:
        return (
            f"{len(self.speed):,} s and {self.speed.sum() * MPS_PER_STEP / 1000:.2f} km from {len(self.pieces)} real "
            f"snippets. The mean error is {self.errors.mean():.2%} and the largest {self.errors.max():.2%}. "
            f"The distance between the speed-acceleration distributions is {self.achieved.distance(self.target):.1%}."
            + (_POOR_MATCH if self.errors.mean() > _POOR else "")
        )


def build_cycle(pool: Pool, model: Model, duration_s: int, method: str, seed: int) -> Cycle:
    shortest_s, longest_s = math.ceil(duration_s * (1 - LENGTH_TOLERANCE)), int(duration_s * (1 + LENGTH_TOLERANCE))
    pieces = None
    if len(pool.speeds):
        pieces = (
            sample(pool, model, shortest_s, longest_s, seed)
            if method == "paper"
            else search(pool, shortest_s, longest_s, seed)
        )
    if not pieces:
        raise InputError(
            f"no cycle of {duration_s:,} s can be made from {len(pool.speeds):,} usable snippets "
            f"({pool.duration_s.sum():,} s in all); add logs, or choose another --duration"
        )
    speed = np.concatenate([[0], *(pool.speeds[piece] for piece in pieces)])
    return Cycle(speed, pieces, profile_of(speed, model.thresholds), pool.target)
