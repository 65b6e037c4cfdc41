"""The accounts of a shift. Every strategy only chooses the engine's operating points, and is scored here."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from offline_training.fuel.duty import Duty
from offline_training.fuel.plant import OFF, Plant, Table, follow
from predictor.arrays import Floats, Ints


class Ledger(NamedTuple):
    seconds: float
    distance_m: float
    fuel_g: float  # burnt, and the price of unmet demand and of the charge used up
    starts: float
    # Sources
    engine_kj: float
    grid_kj: float
    used_charge_kj: float
    unmet_kj: float
    # Sinks
    demand_kj: float
    storage_loss_kj: float
    braked_kj: float
    throughput_kj: float  # what the storage gave


def settle(plant: Plant, table: Table, duty: Duty, points: Ints) -> Ledger:
    engine_kw = table.engine_kw[points].astype(np.float64)
    charge_kj, storage_kw = follow(plant, duty.net_kw - engine_kw)
    missing_kw = duty.net_kw - engine_kw - storage_kw
    surplus_kw = np.maximum(-missing_kw, 0)
    declined_kw = np.minimum(surplus_kw, duty.charger_kw)
    running = points != OFF
    starts = int(np.count_nonzero(running & np.diff(running, prepend=False)))
    unmet_kj, used_charge_kj = np.maximum(missing_kw, 0).sum(), charge_kj[0] - charge_kj[-1]
    burnt_g = table.fuel_g[points].sum(dtype=np.float64) + starts * float(plant.start_g)
    return Ledger(
        seconds=len(duty),
        distance_m=duty.speed_mps.sum(dtype=np.float64),
        fuel_g=burnt_g + unmet_kj * plant.unmet_g_per_kj + used_charge_kj * plant.best_g_per_kj,
        starts=starts,
        engine_kj=engine_kw.sum(),
        grid_kj=(duty.charger_kw - declined_kw).sum(),
        used_charge_kj=used_charge_kj,
        unmet_kj=unmet_kj,
        demand_kj=duty.demand_kw.sum(dtype=np.float64),
        storage_loss_kj=(plant.loss_per_kw2 * storage_kw**2).sum(),
        braked_kj=(surplus_kw - declined_kw).sum(),
        throughput_kj=np.maximum(storage_kw, 0).sum(),
    )


def total(ledgers: Iterable[Ledger]) -> Ledger:
    return Ledger(*np.sum(list(ledgers), axis=0).tolist())


def charge_share(plant: Plant, table: Table, duty: Duty, points: Ints) -> Floats:
    """Of the usable window, as each second begins."""
    charge_kj, _ = follow(plant, duty.net_kw - table.engine_kw[points].astype(np.float64))
    return charge_kj[:-1] / plant.capacity_kj
