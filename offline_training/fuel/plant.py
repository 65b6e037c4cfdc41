"""The simulated powertrain. Steps last a second, so a kW is also a kJ.

numba caches each compiled function by its own file's date: after a change here, delete this folder's __pycache__.
"""

from itertools import pairwise
from math import ceil
from typing import NamedTuple, cast

import numpy as np
from numba import njit

from offline_training.fuel.vehicle import Vehicle
from predictor.arrays import Floats

OFF = 0  # the first operating point
KJ_PER_KWH = S_PER_H = 3600
UNMET_PRICE = 2  # times the engine's best
_WIDEST_GAP = 1 / 8  # between operating points, as a share of the engine's power. Half of it saves under 0.01 %


def single(value: float) -> float:
    """Searches run in single precision, as an ECU does. One plain number would make them double, at half the speed."""
    return cast(float, np.float32(value))


ZERO, ONE, TWO, FOUR, NEVER = single(0), single(1), single(2), single(4), single(1e30)

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class Table(NamedTuple):
    """The engine's operating points, from OFF upwards."""

    engine_kw: Floats
    fuel_g: Floats  # in a second


class Plant(NamedTuple):
    """Only plain numbers: passing an array to a function would keep the loop around it from being vectorised."""

    start_g: float
    best_kw: float  # where the engine is most efficient
    best_g_per_kj: float
    unmet_g_per_kj: float
    capacity_kj: float
    first_kj: float  # the charge with which a shift begins
    loss_per_kw2: float
    discharge_kw: float  # limits
    charge_kw: float


def plant_of(vehicle: Vehicle) -> tuple[Plant, Table]:
    engine, storage = vehicle.engine, vehicle.storage
    points_kw = [engine.power_kw[0]]
    for low, high in pairwise(engine.power_kw):
        parts = ceil((high - low) / (_WIDEST_GAP * engine.power_kw[-1]))
        points_kw.extend(np.linspace(low, high, parts + 1)[1:])
    fuel_g = np.interp(points_kw, engine.power_kw, engine.fuel_g_per_h) / S_PER_H
    best_g_per_kj, best_kw = min((fuel / power, power) for fuel, power in zip(fuel_g, points_kw, strict=True) if power)
    capacity_kj, loss_per_kw2 = storage.usable_kwh * KJ_PER_KWH, storage.loss_at_100_kw / 100**2
    # Beyond this power, the loss grows faster than what is put in.
    useful_kw = 1 / (2 * loss_per_kw2) if loss_per_kw2 else np.inf
    plant = Plant(
        start_g=single(engine.start_fuel_g),
        best_kw=single(best_kw),
        best_g_per_kj=single(best_g_per_kj),
        unmet_g_per_kj=single(UNMET_PRICE * best_g_per_kj),
        capacity_kj=single(capacity_kj),
        first_kj=single(capacity_kj if vehicle.charging else capacity_kj / 2),
        loss_per_kw2=single(loss_per_kw2),
        discharge_kw=single(storage.max_power_kw),
        charge_kw=single(min(storage.max_power_kw, useful_kw)),
    )
    return plant, Table(np.array([0, *points_kw], np.float32), np.array([0, *fuel_g], np.float32))


@compiled
def drain_kj(plant: Plant, asked_kw: float) -> float:
    """What the storage loses when asked for this power, if it is neither empty nor full."""
    power_kw = min(max(asked_kw, -plant.charge_kw), plant.discharge_kw)
    return power_kw + plant.loss_per_kw2 * power_kw * power_kw


@compiled
def output_kw(plant: Plant, drained_kj: float) -> float:
    """The inverse: the power that the storage gives when it loses this much."""
    root: float = np.sqrt(max(ONE + FOUR * plant.loss_per_kw2 * drained_kj, ZERO))
    return TWO * drained_kj / (ONE + root)


@compiled
def available_kw(plant: Plant, charge_kj: float) -> float:
    return min(output_kw(plant, charge_kj), plant.discharge_kw)


@compiled
def charge_after(plant: Plant, charge_kj: float, asked_kw: float) -> float:
    return min(max(charge_kj - drain_kj(plant, asked_kw), ZERO), plant.capacity_kj)


@compiled
def unmet_g(plant: Plant, asked_kw: float, available: float) -> float:
    return plant.unmet_g_per_kj * max(asked_kw - available, ZERO)


@compiled
def follow(plant: Plant, asked_kw: Floats) -> tuple[Floats, Floats]:
    """The storage's charge before each second and after the last, and the power that it gives."""
    charge_kj, storage_kw = np.empty(len(asked_kw) + 1), np.empty(len(asked_kw))
    charge_kj[0] = plant.first_kj
    for second in range(len(asked_kw)):
        charge_kj[second + 1] = charge_after(plant, charge_kj[second], asked_kw[second])
        storage_kw[second] = output_kw(plant, charge_kj[second] - charge_kj[second + 1])
    return charge_kj, storage_kw
