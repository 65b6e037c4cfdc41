"""Calibration from start to end: logs, a model and a vehicle in; a charge plan, gains and their worth out."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from offline_training.fuel.charging import check_runs
from offline_training.fuel.duty import Duty
from offline_training.fuel.ledger import settle, total
from offline_training.fuel.optimum import levels_for, optimal_points
from offline_training.fuel.planning import make_plan
from offline_training.fuel.plant import Plant, Table, plant_of
from offline_training.fuel.reading import Inputs, read_logs
from offline_training.fuel.results import Calibration, Part
from offline_training.fuel.strategies import Strategy, tune_all, tunings
from offline_training.fuel.tuning import Tuner
from offline_training.fuel.vehicle import Vehicle
from offline_training.hold_out import hold_out
from predictor.arrays import Ints
from predictor.errors import InputError
from predictor.model import Model

GENERATIONS = 150
MOST_GENERATIONS = 5000
_MOST_UNMET = 0.02  # of the energy that the bus asks for, with the engine flat out
_MOST_THREADS = 8  # a generation draws about as many shifts


def calibrate(
    logs: Sequence[Path],
    model: Model,
    vehicle: Vehicle,
    score_on: Sequence[Path] = (),
    inputs: Inputs = Inputs(),  # noqa: B008  (it is frozen)
    generations: int = GENERATIONS,
    seed: int = 0,
) -> Calibration:
    """Tunes on `logs` and scores on `score_on`, or else on the last days of `logs`, which are then not tuned on."""
    if not 1 <= generations <= MOST_GENERATIONS or seed < 0:
        raise InputError(f"give 1 to {MOST_GENERATIONS} generations, and a seed of 0 or more")
    if model.route_map:
        check_runs(vehicle, model.route_map)
    plant, table = plant_of(vehicle)
    tuning, scoring = _parts(logs, score_on, inputs, model, vehicle)
    _check_fit(vehicle, plant, table, [*tuning.duties, *scoring.duties])

    def optimum(duty: Duty) -> Ints:
        return optimal_points(plant, table, duty.net_kw, levels_for(plant))

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:

        def optima(duties: Sequence[Duty], purpose: str) -> list[Ints]:
            return list(tqdm(threads.map(optimum, duties), purpose, len(duties), leave=False, unit="shift"))

        plan = None
        if model.route_map:
            plan = make_plan(plant, table, model.route_map.runs, tuning.duties, optima(tuning.duties, "planning"))
        with tqdm(desc="tuning", total=tunings(plan is not None) * generations, leave=False, unit="generation") as bar:
            tuner = Tuner(tuning.duties, generations, seed, threads, bar.update)
            tuned = tune_all(tuner, plant, table, vehicle.charging is not None, len(model.trips), plan)
        points = {strategy: list(threads.map(each.points, scoring.duties)) for strategy, each in tuned.items()}
        points[Strategy.OPTIMUM] = optima(scoring.duties, "scoring")

    return Calibration(
        model=replace(model, charge_plan=plan),
        vehicle=vehicle,
        tuning=tuning,
        scoring=scoring,
        numbers={strategy: each.numbers for strategy, each in tuned.items()},
        points=points,
    )


def _parts(
    logs: Sequence[Path], score_on: Sequence[Path], inputs: Inputs, model: Model, vehicle: Vehicle
) -> tuple[Part, Part]:
    """What is tuned on, and what is scored on. No shift is in both."""
    given = read_logs(logs, inputs, model, vehicle)
    if score_on:
        scored, description = read_logs(score_on, inputs, model, vehicle), "the logs named for it"
    else:
        description, held = hold_out(list(given.duties))
        scored = given._replace(duties={shift: duty for shift, duty in given.duties.items() if shift in held})
    scored_trips = {trip.segment for shift in scored.duties for trip in shift.trips}
    rest = [duty for shift, duty in given.duties.items() if scored_trips.isdisjoint(t.segment for t in shift.trips)]
    if not (rest and scored.duties):
        raise InputError(
            f"{logs[0]}: tuning and scoring need a shift each; give more logs, or other ones to --score-on"
        )
    return Part(rest, given.measured), Part(list(scored.duties.values()), scored.measured, description)


def _check_fit(vehicle: Vehicle, plant: Plant, table: Table, duties: Sequence[Duty]) -> None:
    flat_out = total(settle(plant, table, duty, np.full(len(duty), len(table.engine_kw) - 1)) for duty in duties)
    asked_kj = sum(float(duty.demand_kw.clip(min=0).sum()) for duty in duties)
    if flat_out.unmet_kj > _MOST_UNMET * asked_kj:
        raise InputError(
            f"{vehicle.path}: the engine or the storage is too small for this route: flat out at "
            f"{table.engine_kw[-1]:g} kW, {flat_out.unmet_kj / asked_kj:.0%} of the demand is unmet; check both"
        )
    if vehicle.charging and not any(duty.charger_kw.any() for duty in duties):
        raise InputError(
            f"{vehicle.path}: the bus never lays over where it would charge; check after_runs, and the model's route"
        )
