from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from offline_training.fuel import ecms, gains, optimum, thermostat
from offline_training.fuel.demand import road_load_kw
from offline_training.fuel.ledger import charge_share, settle
from offline_training.fuel.optimum import levels_for, optimal_points
from offline_training.fuel.plant import OFF, plant_of
from offline_training.fuel.vehicle import Engine
from tests.offline_training.fuel.buses import NAMES, bus, duty_of, reference_fuel_g, synthetic_duty


def least_fuel_g(vehicle, duty, finer=1):
    plant, table = plant_of(vehicle)
    return settle(plant, table, duty, optimal_points(plant, table, duty.net_kw, finer * levels_for(plant))).fuel_g


def random_drives(vehicle, duty):
    """For each controller: a function from random candidates to their fuel, and those candidates."""
    (plant, table), rng = plant_of(vehicle), np.random.default_rng(0)
    signals, advice = ecms.signals_of(plant, duty, bool(vehicle.charging)), ecms.Advice.of_sets(np.zeros(len(duty)))
    sets = rng.normal(gains.Gains(), gains.STEPS, (ecms.LANES, 1, len(gains.STEPS)))
    marks = rng.normal(thermostat.Marks(), thermostat.STEPS, (ecms.LANES, 3))
    yield (lambda numbers: ecms.drive(plant, table, signals, advice, numbers)), sets
    yield (lambda numbers: thermostat.drive(plant, table, duty.net_kw, numbers)), marks


@pytest.mark.parametrize("name", NAMES)
def test_any_drive_burns_what_a_plain_reference_does_and_its_energy_balances(name):
    vehicle = bus(name, max_power_kw=150)
    (plant, table), duty = plant_of(vehicle), synthetic_duty(vehicle)
    points = np.random.default_rng(0).choice([OFF, OFF, OFF, 1, 5, 9], 60).repeat(60)
    ledger = settle(plant, table, duty, points)
    assert ledger.fuel_g == pytest.approx(reference_fuel_g(vehicle, duty.net_kw, table.engine_kw[points]), rel=1e-6)
    sources = ledger.engine_kj + ledger.grid_kj + ledger.used_charge_kj + ledger.unmet_kj
    assert sources == pytest.approx(ledger.demand_kj + ledger.storage_loss_kj + ledger.braked_kj, rel=1e-7)
    assert min(ledger.unmet_kj, ledger.braked_kj, ledger.storage_loss_kj, ledger.starts) > 0


def test_charger_gives_only_what_the_bus_takes():
    plant, table = plant_of(bus("plug-in", loss_at_100_kw=0))
    duty = duty_of([100] * 36 + [10] * 360, charger_kw=[0] * 36 + [300] * 360)
    ledger = settle(plant, table, duty, np.full(len(duty), OFF))
    assert (ledger.grid_kj, ledger.braked_kj, ledger.fuel_g) == pytest.approx((7200, 0, 0), abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_optimum_equals_exhaustive_search(seed, monkeypatch):
    monkeypatch.setattr(optimum, "_STRETCH_S", 2)  # so that the search crosses from stretch to stretch
    vehicle = replace(bus(usable_kwh=0.06, max_power_kw=120), engine=Engine((70, 80), (17000, 18000), seed))
    demand_kw = np.random.default_rng(seed).uniform(-80, 170, 5).round()
    least_g = min(reference_fuel_g(vehicle, demand_kw, powers) for powers in product((0, 70, 80), repeat=5))
    assert least_fuel_g(vehicle, duty_of(demand_kw)) == pytest.approx(least_g, abs=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_no_controller_beats_the_optimum_and_a_finer_grid_hardly_moves_it(name):
    vehicle = bus(name)
    duty = synthetic_duty(vehicle)
    least_g = least_fuel_g(vehicle, duty)
    assert least_fuel_g(vehicle, duty, finer=2) == pytest.approx(least_g, rel=0.001)
    for drive, candidates in random_drives(vehicle, duty):
        assert least_g < drive(candidates)[0].min() < 1.2 * least_g


@pytest.mark.parametrize("name", ["supercapacitor", "plug-in"])
def test_tuning_sees_the_fuel_that_is_scored_in_every_lane(name):
    vehicle = bus(name)
    duty = synthetic_duty(vehicle)
    for drive, candidates in random_drives(vehicle, duty):
        fuel_g, _ = drive(candidates)
        for lane in (0, 13, 31):
            _, points = drive(np.roll(candidates, -lane, axis=0))
            assert fuel_g[lane] == pytest.approx(settle(*plant_of(vehicle), duty, points).fuel_g, rel=1e-5)


def test_controllers_never_leave_the_engine_off_while_demand_is_unmet():
    vehicle = bus()
    duty = duty_of([20] * 600)
    for drive, candidates in random_drives(vehicle, duty):
        never_starting = np.full_like(candidates, -1 if candidates.ndim == 2 else 0)
        _, points = drive(never_starting)
        assert charge_share(*plant_of(vehicle), duty, points).min() < 0.01
        assert settle(*plant_of(vehicle), duty, points).unmet_kj < 0.01


def test_road_load_by_hand():
    # At 10 m/s: 1,648 N of rolling and 360 N of drag. Each m/s gained or lost in a second is 21 kN.
    load_kw = road_load_kw(np.array([10, 10, 10.5, 9.5, np.nan, 10]), bus().body)
    assert load_kw[1] == pytest.approx(20.08 / 0.85 + 5, abs=0.01)
    assert load_kw[3] == pytest.approx((20.08 - 210) * 0.8 + 5, abs=0.01)
    assert np.isnan(load_kw[4:]).all()
