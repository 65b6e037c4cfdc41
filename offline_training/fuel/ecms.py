"""The energy manager: an equivalent consumption minimisation strategy (ECMS), as in `deploy/ecu/energy_manager.c`.

It runs for LANES candidate calibrations side by side. Each loop over the lanes is kept free of inner loops and of
branches, so that it compiles to vector instructions.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline_training.fuel.duty import Duty
from offline_training.fuel.gains import Gains
from offline_training.fuel.plant import (
    NEVER,
    OFF,
    ONE,
    ZERO,
    Plant,
    Table,
    available_kw,
    charge_after,
    compiled,
    drain_kj,
    single,
    unmet_g,
)
from predictor.arrays import Floats, Ints

LANES = 32
FALLBACK = 0  # the set of gains for seconds in which tripcast says nothing of use
_SPEED_UNIT_MPS = 10
_STANDING_MPS = 1 / 3.6
_RESERVE_S = single(90)  # of the engine's best power. The shortage is the share of this that the storage lacks
# Records with a value for each lane in each field. Of separate arrays, the compiler would fear an overlap.
_GAINS = np.dtype([(name, np.float32, LANES) for name in Gains._fields])
_SINGLES = ("charge_kj", "running", "available_kw", "price", "bar_g", "least_g", "point", "engine_kw", "fuel_g")
_STATE = np.dtype([*((name, np.float32, LANES) for name in _SINGLES), ("burnt_g", np.float64, LANES)])


class Signals(NamedTuple):
    """What an ECU knows without tripcast, for each second."""

    demand_kw: Floats  # less what a charger offers
    speed2: Floats  # squared
    standing: Floats  # 1 or 0
    load: Floats  # the bus's demand, in units of the engine's best power
    load_8s: Floats  # moving averages
    load_60s: Floats
    load_600s: Floats
    km: Floats  # since charging; 0 in a bus that does not plug in


class Advice(NamedTuple):
    """What it makes of tripcast's frames, for each second."""

    gain_set: Ints
    target: Floats  # as a share of the window; 0 where there is none

    @classmethod
    def of_sets(cls, gain_set: Ints) -> "Advice":
        return cls(gain_set.astype(np.int8), np.zeros(len(gain_set), np.float32))


def signals_of(plant: Plant, duty: Duty, plug_in: bool) -> Signals:
    load = (duty.demand_kw / plant.best_kw).astype(np.float32)
    odometer_km = duty.speed_mps.cumsum(dtype=np.float64) / 1000
    charged_at_km = np.maximum.accumulate(np.where(duty.charger_kw > 0, odometer_km, 0))
    columns = Signals(
        demand_kw=duty.net_kw,
        speed2=(duty.speed_mps / _SPEED_UNIT_MPS) ** 2,
        standing=(duty.speed_mps < _STANDING_MPS).astype(np.float32),
        load=load,
        load_8s=_average(load, 8),
        load_60s=_average(load, 60),
        load_600s=_average(load, 600),
        km=odometer_km - charged_at_km if plug_in else np.zeros(len(duty)),
    )
    return Signals(*(np.asarray(column, np.float32) for column in columns))


def drive(plant: Plant, table: Table, signals: Signals, advice: Advice, gains: Floats) -> tuple[Floats, Ints]:
    """For gains (LANES, sets, gains): each lane's fuel, and the first lane's operating points."""
    sets = np.ascontiguousarray(gains.transpose(1, 2, 0), np.float32).reshape(gains.shape[1], -1).view(_GAINS).ravel()
    state, points = np.zeros(1, _STATE), np.empty(len(advice.target), np.int8)
    state["charge_kj"] = plant.first_kj
    _drive(plant, table, signals, advice, sets, state, points)
    used_charge_kj = plant.first_kj - state["charge_kj"][0]
    return state["burnt_g"][0] + used_charge_kj * plant.best_g_per_kj, points


@compiled
def _average(values: Floats, time_s: int) -> Floats:
    averages, average = np.empty(len(values)), 0.0
    for second in range(len(values)):
        average += (values[second] - average) / time_s
        averages[second] = average
    return averages


@compiled
def _drive(
    plant: Plant, table: Table, signals: Signals, advice: Advice, sets: NDArray[Any], state: NDArray[Any], points: Ints
) -> None:
    now = state[0]
    for second in range(len(points)):
        demand_kw, speed2, load = signals.demand_kw[second], signals.speed2[second], signals.load[second]
        load_8s, load_60s, load_600s = signals.load_8s[second], signals.load_60s[second], signals.load_600s[second]
        standing, km, target = signals.standing[second], signals.km[second], advice.target[second]
        gains = sets[advice.gain_set[second]]

        # What stored energy is worth now, and how much the engine must gain to run.
        for lane in range(LANES):
            aim = (
                gains.aim[lane]
                + gains.aim_per_target[lane] * target
                + gains.aim_per_speed2[lane] * speed2
                + gains.aim_per_load_8s[lane] * load_8s
                + gains.aim_per_load_600s[lane] * load_600s
                + gains.aim_per_km[lane] * km
            )
            gap = min(aim - now.charge_kj[lane] / plant.capacity_kj, gains.gap_limit[lane])
            shortage = max(ONE - now.charge_kj[lane] / (_RESERVE_S * plant.best_kw), ZERO)
            worth = (
                gains.price[lane]
                + gains.price_per_gap[lane] * gap
                + gains.price_per_gap3[lane] * gap * gap * gap
                + gains.price_per_shortage[lane] * shortage
            )
            start = (
                gains.start[lane]
                + gains.start_per_gap[lane] * gap
                + gains.start_per_shortage[lane] * shortage
                + gains.start_per_speed2[lane] * speed2
                + gains.start_per_load[lane] * load
                + gains.start_per_load_60s[lane] * load_60s
            )
            stop = (
                gains.stop[lane]
                + gains.stop_per_gap[lane] * gap
                + gains.stop_per_shortage[lane] * shortage
                + gains.stop_per_speed2[lane] * speed2
                + gains.stop_per_load[lane] * load
                + gains.stop_per_load_60s[lane] * load_60s
                + gains.stop_standing[lane] * standing
            )
            now.price[lane] = worth * plant.best_g_per_kj
            now.bar_g[lane] = (start + now.running[lane] * (stop - start)) * plant.best_g_per_kj * plant.best_kw
            now.available_kw[lane] = available_kw(plant, now.charge_kj[lane])
            now.least_g[lane], now.point[lane], now.engine_kw[lane], now.fuel_g[lane] = NEVER, ZERO, ZERO, ZERO

        # The cheapest point at which to run it. The table rises, so `max` keeps the latest that was cheaper.
        for point in range(OFF + 1, len(table.engine_kw)):
            engine_kw, fuel_g = table.engine_kw[point], table.fuel_g[point]
            for lane in range(LANES):
                charge_kj, available, price = now.charge_kj[lane], now.available_kw[lane], now.price[lane]
                cost_g = fuel_g + _storage_g(plant, demand_kw - engine_kw, charge_kj, available, price)
                cheaper = np.float32(cost_g < now.least_g[lane])
                now.point[lane] = max(now.point[lane], cheaper * np.float32(point))
                now.engine_kw[lane] = max(now.engine_kw[lane], cheaper * engine_kw)
                now.fuel_g[lane] = max(now.fuel_g[lane], cheaper * fuel_g)
                now.least_g[lane] = min(now.least_g[lane], cost_g)

        # Whether to run it. It always runs when the storage alone cannot meet the demand.
        for lane in range(LANES):
            charge_kj, available, price = now.charge_kj[lane], now.available_kw[lane], now.price[lane]
            gain_g = _storage_g(plant, demand_kw, charge_kj, available, price) - now.least_g[lane]
            runs = np.float32((gain_g > now.bar_g[lane]) | (demand_kw > available))
            asked_kw, starts = demand_kw - runs * now.engine_kw[lane], max(runs - now.running[lane], ZERO)
            now.burnt_g[lane] += runs * now.fuel_g[lane] + starts * plant.start_g + unmet_g(plant, asked_kw, available)
            now.charge_kj[lane], now.running[lane] = charge_after(plant, charge_kj, asked_kw), runs
        points[second] = now.point[0] * now.running[0]


@compiled
def _storage_g(plant: Plant, asked_kw: float, charge_kj: float, available: float, price: float) -> float:
    """The fuel that is equivalent to asking this of the storage."""
    drained_kj = min(max(drain_kj(plant, asked_kw), charge_kj - plant.capacity_kj), charge_kj)
    return price * drained_kj + unmet_g(plant, asked_kw, available)
