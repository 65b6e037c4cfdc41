"""The least fuel with which a shift can be driven when all of it is known in advance, by dynamic programming.

The state is the charge, on a grid of levels, and whether the engine runs. The choices are then made forwards from the
exact charge, so the result is a real drive and not an estimate.
"""

import numpy as np

from offline_training.fuel.plant import (
    NEVER,
    OFF,
    Plant,
    Table,
    available_kw,
    charge_after,
    compiled,
    drain_kj,
    unmet_g,
)
from predictor.arrays import Floats, Ints

_FEWEST_LEVELS, _MOST_LEVELS = 256, 4096
_WIDEST_STEP_S = 2.0  # of the engine's best power, between levels
_STRETCH_S = 256  # for which the costs are held at once. They are computed twice, to keep memory small


def levels_for(plant: Plant) -> int:
    wanted = plant.capacity_kj / (_WIDEST_STEP_S * plant.best_kw)
    return int(np.clip(wanted, _FEWEST_LEVELS, _MOST_LEVELS))


def optimal_points(plant: Plant, table: Table, demand_kw: Floats, levels: int) -> Ints:
    stretches = [slice(start, start + _STRETCH_S) for start in range(0, len(demand_kw), _STRETCH_S)]
    to_go = np.empty((_STRETCH_S + 1, 2, levels), np.float32)  # by second, whether the engine ran, and level
    last = np.empty_like(to_go[0])
    last[:] = -plant.best_g_per_kj * np.linspace(0, plant.capacity_kj, levels)
    ends = [last]
    for rows in reversed(stretches[1:]):
        to_go[len(demand_kw[rows])] = ends[-1]
        _backwards(plant, table, demand_kw[rows], to_go)
        ends.append(to_go[0].copy())

    points = np.empty(len(demand_kw), np.int8)
    charge_kj, running = float(plant.first_kj), False
    for rows in stretches:
        to_go[len(demand_kw[rows])] = ends.pop()
        _backwards(plant, table, demand_kw[rows], to_go)
        charge_kj, running = _forwards(plant, table, demand_kw[rows], to_go, charge_kj, running, points[rows])
    return points


@compiled
def _backwards(plant: Plant, table: Table, demand_kw: Floats, to_go: Floats) -> None:
    """Fills in the fuel still to burn at each second, from that after the last, up to a constant for each second."""
    levels = to_go.shape[2]
    step_kj = plant.capacity_kj / (levels - 1)
    available = np.empty(levels, np.float32)
    for level in range(levels):
        available[level] = available_kw(plant, level * step_kj)
    # A choice moves all levels alike, so it reads a shifted row. The margins stand for an empty and a full storage.
    margin = min(int(drain_kj(plant, plant.discharge_kw) / step_kj), levels) + 2
    padded, least = np.empty(levels + 2 * margin, np.float32), np.empty((2, levels), np.float32)
    for second in range(len(demand_kw) - 1, -1, -1):
        constant = to_go[second + 1, 0, 0]  # taken off, or single precision would not last a shift
        for running in range(2):
            after, cost, middle = to_go[second + 1, running], least[running], padded[margin:]
            for level in range(levels):
                middle[level], cost[level] = after[level] - constant, NEVER
            padded[:margin], padded[margin + levels :] = middle[0], middle[levels - 1]
            for point in range(OFF + running, len(table.engine_kw) if running else OFF + 1):
                asked_kw, fuel_g = demand_kw[second] - table.engine_kw[point], table.fuel_g[point]
                shift = margin - min(max(drain_kj(plant, asked_kw) / step_kj, -levels), levels)
                below, above, part = padded[int(shift) :], padded[int(shift) + 1 :], np.float32(shift - int(shift))
                for level in range(levels):
                    later_g = below[level] + part * (above[level] - below[level])
                    cost[level] = min(cost[level], fuel_g + unmet_g(plant, asked_kw, available[level]) + later_g)
        stopped, run, was_stopped, was_running = least[0], least[1], to_go[second, 0], to_go[second, 1]
        for level in range(levels):
            was_stopped[level] = min(stopped[level], run[level] + plant.start_g)
            was_running[level] = min(stopped[level], run[level])


@compiled
def _forwards(
    plant: Plant, table: Table, demand_kw: Floats, to_go: Floats, charge_kj: float, running: bool, points: Ints
) -> tuple[float, bool]:
    """Fills in the points, and returns the state after them."""
    levels = to_go.shape[2]
    for second in range(len(demand_kw)):
        least_g, available, next_kj = float(NEVER), available_kw(plant, charge_kj), charge_kj
        for point in range(len(table.engine_kw)):
            asked_kw = np.float64(demand_kw[second]) - table.engine_kw[point]
            left_kj = charge_after(plant, charge_kj, asked_kw)
            place = left_kj / plant.capacity_kj * (levels - 1)
            level, runs = min(int(place), levels - 2), int(point != OFF)
            below, above = to_go[second + 1, runs, level], to_go[second + 1, runs, level + 1]
            cost_g = (
                table.fuel_g[point] + unmet_g(plant, asked_kw, available) + below + (place - level) * (above - below)
            )
            if runs and not running:
                cost_g += plant.start_g
            if cost_g < least_g:
                least_g, next_kj, points[second] = cost_g, left_kj, point
        charge_kj, running = next_kj, points[second] != OFF
    return charge_kj, running
