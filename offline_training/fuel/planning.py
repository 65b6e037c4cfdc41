"""The charge plan: what the optimum does at each place, on average over the shifts, as one set-point."""

from collections.abc import Sequence
from math import ceil, sqrt

import numpy as np

from offline_training.fuel.duty import Duty
from offline_training.fuel.ledger import charge_share
from offline_training.fuel.plant import OFF, Plant, Table
from predictor.arrays import Floats, Ints
from predictor.place.charge_plan import ChargePlan
from predictor.place.route_map import Run

STEP_M = 20.0
_SMOOTHING = (0.2, 0.6, 0.2)  # over neighbouring steps, as the place is known to about one
_LEAST_SEEN = 0.8  # of a run's steps, for it to get a plan
_LIFT_S = 20  # a storage that the engine fills in this time gets a lift of its whole window
# A second at rest counts for little, or a stop would outweigh the road beside it.
_STANDING_WEIGHT, _FULL_WEIGHT_MPS = 0.1, 3.0


def make_plan(
    plant: Plant, table: Table, runs: Sequence[Run], duties: Sequence[Duty], optima: Sequence[Ints]
) -> ChargePlan | None:
    """The optimum's mean charge, lifted where it mostly runs the engine and lowered where it mostly does not.

    The mean charge alone prepares for hills. The lift also tells where a start pays: on a long pull, and not just
    before a stop.
    """
    charges = [charge_share(plant, table, duty, points) for duty, points in zip(duties, optima, strict=True)]
    running = [points != OFF for points in optima]
    lift = min(sqrt(_LIFT_S * plant.best_kw / plant.capacity_kj), 1)
    charge, engine = along_runs(runs, duties, charges), along_runs(runs, duties, running)
    if not charge:
        return None
    usual_engine = np.concatenate(list(engine.values())).mean()
    shares = {number: charge[number] + lift * (engine[number] - usual_engine) for number in charge}
    return ChargePlan(STEP_M, {number: np.rint(100 * share.clip(0, 1)).astype(int) for number, share in shares.items()})


def along_runs(runs: Sequence[Run], duties: Sequence[Duty], values: Sequence[np.ndarray]) -> dict[int, Floats]:
    """For each run that the duties cover: the mean of their values at 0, 1, 2... steps before its terminal."""
    number, on_map_m = np.concatenate([d.run for d in duties]), np.concatenate([d.on_map_m for d in duties])
    weight = np.concatenate(
        [(np.minimum(d.speed_mps, _FULL_WEIGHT_MPS) + _STANDING_WEIGHT) * (d.charger_kw == 0) for d in duties]
    )
    weighted = np.concatenate(values) * weight
    means: dict[int, Floats] = {}
    for run in runs:
        on_run, steps = number == run.number, ceil(run.length_m / STEP_M) + 1
        step = np.rint(on_map_m[on_run] / STEP_M).astype(int).clip(0, steps - 1)
        sums, weights = (np.convolve(np.bincount(step, w[on_run], steps), _SMOOTHING)[1:-1] for w in (weighted, weight))
        seen = np.flatnonzero(weights)
        if len(seen) >= _LEAST_SEEN * steps:
            means[run.number] = np.interp(np.arange(steps), seen, sums[seen] / weights[seen])
    return means
