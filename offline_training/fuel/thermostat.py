"""The rule-based strategy: the engine runs at one power, from a low charge up to a high one.

With both marks low, a plug-in first depletes its storage and then sustains it.
"""

from typing import NamedTuple

import numpy as np

from offline_training.fuel.plant import OFF, Plant, Table, available_kw, charge_after, compiled, unmet_g
from predictor.arrays import Floats, Ints


class Marks(NamedTuple):
    """The defaults are where tuning starts."""

    start_below: float = 0.2  # shares of the window
    stop_above: float = 0.5
    load: float = 1.0  # in units of the engine's best power


STEPS = Marks(0.1, 0.1, 0.15)


def drive(plant: Plant, table: Table, demand_kw: Floats, marks: Floats) -> tuple[Floats, Ints]:
    """For marks (candidates, 3): each one's fuel, and the first one's operating points."""
    start_below, stop_above, load = marks.T
    usual_point = OFF + 1 + np.abs(table.engine_kw[OFF + 1 :, np.newaxis] - load * plant.best_kw).argmin(axis=0)
    low_kj, high_kj = start_below * plant.capacity_kj, stop_above * plant.capacity_kj
    return _drive(plant, table, demand_kw, low_kj, high_kj, usual_point)


@compiled
def _drive(
    plant: Plant, table: Table, demand_kw: Floats, low_kj: Floats, high_kj: Floats, usual_point: Ints
) -> tuple[Floats, Ints]:
    lanes, points = len(usual_point), np.empty(len(demand_kw), np.int8)
    fuel_g, charge_kj, last_point = np.zeros(lanes), np.full(lanes, plant.first_kj), np.full(lanes, OFF)
    for second in range(len(points)):
        for lane in range(lanes):
            running, available = last_point[lane] != OFF, available_kw(plant, charge_kj[lane])
            point = usual_point[lane] if charge_kj[lane] < (high_kj[lane] if running else low_kj[lane]) else OFF
            # The engine gives more whenever the storage cannot meet the rest.
            while demand_kw[second] - table.engine_kw[point] > available and point < len(table.engine_kw) - 1:
                point += 1
            asked_kw = demand_kw[second] - table.engine_kw[point]
            fuel_g[lane] += table.fuel_g[point] + unmet_g(plant, asked_kw, available)
            if point != OFF and not running:
                fuel_g[lane] += plant.start_g
            charge_kj[lane], last_point[lane] = charge_after(plant, charge_kj[lane], asked_kw), point
        points[second] = last_point[0]
    for lane in range(lanes):
        fuel_g[lane] += (plant.first_kj - charge_kj[lane]) * plant.best_g_per_kj
    return fuel_g, points
