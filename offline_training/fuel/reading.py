"""Logs in, duties out: each shift's demand, beside what the daemon's own core publishes for it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.power import Powered, read_with_power
from firmware_bridge.parallel import parallel_map
from firmware_bridge.speed.source import InputOptions, PowerOptions
from offline_training.fuel.charging import at_terminals
from offline_training.fuel.demand import plausible_kw, road_load_kw
from offline_training.fuel.duty import Duty
from offline_training.fuel.vehicle import Vehicle
from offline_training.shifts import Shift, cut, distinct, in_blocks, require_speed
from predictor.arrays import Floats, Ints
from predictor.errors import InputError
from predictor.estimator import NO_CLASS, Closed, Estimates, Estimator, Status
from predictor.model import Model
from predictor.place.places import NO_RUN

log = logging.getLogger(__name__)

_KMH_PER_MPS = 3.6
_LEAST_WITH_POWER = 0.8  # of a shift's seconds with speed. What is left of a shift with less is not how the bus drives


@dataclass(frozen=True)
class Inputs:
    """Where the logs have their speed and power."""

    speed: InputOptions = InputOptions()
    power: PowerOptions = PowerOptions()
    reverse_power: bool = False


class Logs(NamedTuple):
    duties: dict[Shift, Duty]  # in order of time
    measured: bool  # or else the demand is road load on the flat


def read_logs(paths: Sequence[Path], inputs: Inputs, model: Model, vehicle: Vehicle) -> Logs:
    """If any of the logs has power, only seconds with power count: road load is never mixed with it."""
    recordings = read_with_power(paths, inputs.speed, inputs.power, model.thresholds, Findings())
    measured = any(recording.power_kw is not None for recording in recordings)
    demands_kw = {}
    for recording in recordings:
        demand_kw = _logged_kw(recording, inputs) if measured else _road_load_kw(recording, vehicle)
        for rows, trips in cut(model.thresholds, recording.samples):
            demands_kw[Shift(recording.samples.take(rows), trips)] = demand_kw[rows]
    if not demands_kw:
        raise InputError(f"{paths[0]}: the logs hold no trip; `tripcast replay` shows what they do hold")
    require_speed(demands_kw)
    shifts = distinct(_with_power(demands_kw, paths[0]))
    duties = parallel_map(partial(_duty, model, vehicle), [(shift, demands_kw[shift]) for shift in shifts])
    return Logs(dict(zip(shifts, duties, strict=True)), measured)


def _logged_kw(recording: Powered, inputs: Inputs) -> Floats:
    if recording.power_kw is None:
        return np.full(len(recording.samples.second), np.nan)
    power_kw = -recording.power_kw if inputs.reverse_power else recording.power_kw
    return plausible_kw(recording.name, recording.samples.speed_kmh / _KMH_PER_MPS, power_kw)


def _road_load_kw(recording: Powered, vehicle: Vehicle) -> Floats:
    if vehicle.body is None:
        raise InputError(
            f"{vehicle.path}: the logs have no power, and there is no [body] to compute it from; "
            "add that, or name the power with --power-column or --power-signal"
        )
    return road_load_kw(recording.samples.speed_kmh / _KMH_PER_MPS, vehicle.body)


def _with_power(demands_kw: dict[Shift, Floats], path: Path) -> list[Shift]:
    kept, without_power_s = [], 0
    for shift, demand_kw in demands_kw.items():
        known = np.isfinite(demand_kw[np.isfinite(shift.samples.speed_kmh)])
        if known.mean() >= _LEAST_WITH_POWER:
            kept.append(shift)
            without_power_s += int(np.count_nonzero(~known))
    if not kept:
        raise InputError(
            f"{path}: no shift has power in {_LEAST_WITH_POWER:.0%} of its seconds; log it at least every 3 s"
        )
    if len(kept) < len(demands_kw):
        lacking = len(demands_kw) - len(kept)
        log.warning("warning: left out %d of %d shifts, which lack power too often", lacking, len(demands_kw))
    if without_power_s:
        log.warning("warning: left out %d seconds that have speed but no power", without_power_s)
    return kept


def _duty(model: Model, vehicle: Vehicle, logged: tuple[Shift, Floats]) -> Duty:
    shift, demand_kw = logged
    estimator = Estimator(model)
    blocks = [estimator.feed(samples) for samples in in_blocks(shift.samples)]
    trips = [trip for block in blocks for trip in block.trips] + estimator.finish()[0]
    trip_class, run, on_map_m = map(np.concatenate, zip(*map(_published, blocks), strict=True))
    second, speed_kmh = shift.samples.second, shift.samples.speed_kmh

    charger_kw = np.zeros(len(second))
    if vehicle.charging:
        if model.route_map:
            there = at_terminals(vehicle.charging.after_runs, model.route_map, run, on_map_m)
        else:
            there = np.ones(len(second), np.bool_)
            for trip in shift.trips:
                there[shift.rows(trip.segment)] = False
        charger_kw[there & (speed_kmh < model.thresholds.idle_speed_kmh)] = vehicle.charging.power_kw

    known = np.isfinite(speed_kmh) & np.isfinite(demand_kw)
    return Duty(
        speed_mps=(speed_kmh[known] / _KMH_PER_MPS).astype(np.float32),
        demand_kw=demand_kw[known].astype(np.float32),
        charger_kw=charger_kw[known].astype(np.float32),
        trip_class=trip_class[known],
        true_class=_true_class(second, trips)[known],
        run=run[known],
        on_map_m=on_map_m[known],
    )


def _published(estimates: Estimates) -> tuple[Ints, Ints, Floats]:
    """The class that an ECU may use, the run, and the distance to its terminal."""
    usable = (estimates.status == Status.TRACKING) | (estimates.status == Status.PRIOR)
    trip_class = np.where(usable, estimates.trip_class, NO_CLASS)
    if estimates.places is None:
        return trip_class, np.full(len(estimates), NO_RUN, np.int8), np.full(len(estimates), np.nan)
    return trip_class, estimates.places.run, estimates.places.on_map_m


def _true_class(second: Ints, trips: list[Closed]) -> Ints:
    classes = np.array([*(trip.true_class for trip in trips), NO_CLASS], np.int8)
    return classes.take(np.searchsorted([trip.segment.last_s for trip in trips], second))
