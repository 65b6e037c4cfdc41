"""When a plug-in stands at its charger."""

from collections.abc import Sequence

import numpy as np

from offline_training.fuel.vehicle import Vehicle
from predictor.arrays import Bools, Floats, Ints
from predictor.errors import InputError
from predictor.place.route_map import RouteMap

_BEYOND_YARD_M = 50  # how far into the next run a bus may seem to be while it lays over


def check_runs(vehicle: Vehicle, route_map: RouteMap) -> None:
    numbers = [run.number for run in route_map.runs]
    for number in vehicle.charging.after_runs if vehicle.charging else ():
        if number not in numbers:
            raise InputError(
                f"{vehicle.path}: after_runs has {number:g}, but the model's runs are {numbers}; "
                "`tripcast inspect` describes them"
            )


def at_terminals(after_runs: Sequence[float], route_map: RouteMap, run: Ints, on_map_m: Floats) -> Bools:
    """In a layover the next run is published, with all of it to go."""
    there = np.zeros(len(run), np.bool_)
    for leg in route_map.legs:
        if leg.run.number in after_runs or not after_runs:
            there |= (run == leg.next_run.number) & (on_map_m >= leg.next_run.length_m - _BEYOND_YARD_M)
    return there
