"""Vehicles and duties for the tests of the simulator."""

from dataclasses import replace

import numpy as np

from offline_training.fuel.demand import road_load_kw
from offline_training.fuel.duty import Duty
from offline_training.fuel.vehicle import load_vehicle
from tests.support import ROOT
from tests.synthetic import synthetic_shift

NAMES = ("supercapacitor", "small-battery", "large-battery", "plug-in")


def bus(name="supercapacitor", **storage):
    vehicle = load_vehicle(ROOT / "vehicles" / f"{name}.toml")
    return replace(vehicle, storage=replace(vehicle.storage, **storage))


def duty_of(demand_kw, speed_mps=0, charger_kw=0):
    demand_kw, speed_mps, charger_kw = np.array(np.broadcast_arrays(demand_kw, speed_mps, charger_kw), np.float32)
    none = np.zeros(len(demand_kw), np.int8)
    return Duty(speed_mps, demand_kw, charger_kw, none, none, none, np.full(len(none), np.nan))


def synthetic_duty(vehicle, seed=0):
    """An hour over rolling hills. A plug-in charges for two minutes of it."""
    speed_mps = np.resize(synthetic_shift(seed), 3600) / 3.6
    hills_kw = 8 * speed_mps * np.sin(speed_mps.cumsum() / 300)
    charger_kw = np.zeros(3600)
    charger_kw[2400:2520] = vehicle.charging.power_kw if vehicle.charging else 0
    return duty_of(road_load_kw(speed_mps, vehicle.body) + hills_kw, speed_mps, charger_kw)


def reference_step(vehicle, charge_kj, asked_kw):
    """The charge after a second, and the unmet demand: written apart from the simulator, with numpy's root finder."""
    storage = vehicle.storage
    loss, capacity_kj = storage.loss_at_100_kw / 1e4, storage.usable_kwh * 3600
    given_kw = min(max(asked_kw, -storage.max_power_kw), storage.max_power_kw)
    if given_kw + loss * given_kw**2 > charge_kj:
        given_kw = max(np.roots([loss, 1, -charge_kj]))
    return min(max(charge_kj - given_kw - loss * given_kw**2, 0), capacity_kj), max(asked_kw - given_kw, 0)


def reference_fuel_g(vehicle, demand_kw, engine_kw):
    engine = vehicle.engine
    best_g_per_kj = min(np.divide(engine.fuel_g_per_h, engine.power_kw)) / 3600
    first_kj = charge_kj = vehicle.storage.usable_kwh * (3600 if vehicle.charging else 1800)
    fuel_g, before_kw = 0, 0
    for demand, power in zip(map(float, demand_kw), map(float, engine_kw), strict=True):
        charge_kj, unmet_kj = reference_step(vehicle, charge_kj, demand - power)
        fuel_g += 2 * best_g_per_kj * unmet_kj
        if power:
            fuel_g += np.interp(power, engine.power_kw, engine.fuel_g_per_h) / 3600
            fuel_g += 0 if before_kw else engine.start_fuel_g
        before_kw = power
    return fuel_g + best_g_per_kj * (first_kj - charge_kj)


def hilly_power_kw(speed_kmh):
    """Road load on the example's route, with a made-up descent from 3 to 4 km of each loop and a climb from 9 to 10."""
    speed_mps = speed_kmh / 3.6
    km = speed_mps.cumsum() / (speed_mps.sum() / 2) % 1 * 14.6
    slope = 0.05 * ((km > 9) & (km < 10)) - 0.05 * ((km > 3) & (km < 4))
    return road_load_kw(speed_mps, bus().body) + 206 * slope * speed_mps


def write_log(path, speed_kmh, power, first_s=1_700_000_000):
    rows = np.column_stack((first_s + np.arange(len(power)), speed_kmh, power))
    lines = (f"{second:.0f},{speed:.2f},{power:.1f}\n".replace("nan", "") for second, speed, power in rows.tolist())
    path.write_text("time_s,speed_kmh,power_kw\n" + "".join(lines))
    return path
