"""Version 2 of the model format: all of version 1, a map, and perhaps a charge plan."""

from dataclasses import replace
from typing import Any

import numpy as np

from predictor.arrays import Ints
from predictor.formats import model_v1
from predictor.formats.fields import Fields
from predictor.model import Model
from predictor.place.approaches import SHORTEST_STREET_M, Approach, Street
from predictor.place.cells import CELL_M, PACES
from predictor.place.charge_plan import ChargePlan
from predictor.place.likelihood import MAX_WEIGHT
from predictor.place.route_map import (
    CLUES,
    LONGEST_LOOP_M,
    MAX_APPROACHES,
    MAX_ROUTES,
    MAX_RUNS,
    SHORTEST_LOOP_M,
    Route,
    RouteMap,
    Run,
)

BYTES_PER_KM = 2048
MAX_BYTES = model_v1.MAX_BYTES + BYTES_PER_KM * MAX_ROUTES * LONGEST_LOOP_M // 1000


def read(file: Fields) -> Model:
    route_map = _map(file.section("map"))
    plan = _plan(file.section("charge_plan"), route_map) if "charge_plan" in file else None
    return replace(model_v1.read(file), route_map=route_map, charge_plan=plan)


def written(route_map: RouteMap, plan: ChargePlan | None) -> dict[str, Any]:
    """The keys that this version adds."""
    content: dict[str, Any] = {
        "map": {
            "routes": [_written_route(route) for route in route_map.routes],
            "succession": route_map.succession.tolist(),
            "located_share": route_map.located_share,
        }
    }
    if plan:
        runs = [{"run": run, "percent": percent.tolist()} for run, percent in sorted(plan.percent.items())]
        content["charge_plan"] = {"step_m": float(plan.step_m), "runs": runs}
    return content


def _written_route(route: Route) -> dict[str, Any]:
    return {
        "runs": [
            {
                "number": run.number,
                "yard_m": run.yard_m,
                "length_m": run.length_m,
                "end_m": run.end_m,
                "time_weights": list(run.time_weights),
            }
            for run in route.runs
        ],
        "approaches": [_written_approach(approach) for approach in route.approaches],
        "usual_time": route.usual_time.tolist(),
        "weights": route.weights.tolist(),
    }


def _written_approach(approach: Approach) -> dict[str, Any]:
    way: dict[str, Any] = {"length_m": approach.length_m, "joins_m": approach.joins_m, "share": approach.share}
    if approach.street:
        way["street"] = {"ends_m": approach.street.ends_m, "weights": approach.street.weights.tolist()}
    return way


def _map(file: Fields) -> RouteMap:
    routes = tuple(map(_route, file.sections("routes")))
    file.require(1 <= len(routes) <= MAX_ROUTES, "routes", f"are {len(routes)}")
    numbers = [run.number for route in routes for run in route.runs]
    file.require(len(set(numbers)) == len(numbers), "routes", "use a run's number twice")
    return RouteMap(file.distributions("succession", PACES, PACES), routes, _share(file, "located_share"))


def _route(file: Fields) -> Route:
    weights = _weights(file, SHORTEST_LOOP_M)
    length_m = len(weights) * CELL_M
    usual_time = file.integers("usual_time", len(weights))
    file.require(np.all(usual_time > 0), "usual_time", "is not positive")
    runs = tuple(map(_run, file.sections("runs")))
    file.require(sum(run.end_m for run in runs) == length_m, "runs", "do not make up the loop")
    approaches = tuple(_approach(each, length_m) for each in file.sections("approaches"))
    sound = len(approaches) <= MAX_APPROACHES and sum(approach.share for approach in approaches) < 1.001
    file.require(sound, "approaches", "are too many, or their shares exceed 1")
    return Route(runs, weights, usual_time, approaches)


def _weights(file: Fields, shortest_m: int) -> Ints:
    weights = file.integers("weights", None, PACES)
    length_m = len(weights) * CELL_M
    file.require(shortest_m <= length_m <= LONGEST_LOOP_M, "weights", f"are for {length_m} m")
    file.require(np.all((weights >= 0) & (weights <= MAX_WEIGHT)), "weights", "are out of range")
    return weights.astype(np.int8)


def _approach(file: Fields, loop_m: int) -> Approach:
    street = None
    if "street" in file:
        section = file.section("street")
        street = Street(_weights(section, SHORTEST_STREET_M), section.count("ends_m", LONGEST_LOOP_M))
    return Approach(
        file.count("length_m", LONGEST_LOOP_M), file.count("joins_m", loop_m), _share(file, "share"), street
    )


def _run(file: Fields) -> Run:
    run = Run(
        number=file.count("number", MAX_RUNS),
        yard_m=file.count("yard_m"),
        length_m=file.count("length_m"),
        end_m=file.count("end_m"),
        time_weights=tuple(file.integers("time_weights", CLUES).tolist()),
    )
    file.require(run.number > 0, "number", "is 0")
    file.require(CELL_M <= run.yard_m <= run.length_m <= run.end_m, "length_m", "does not end in the run's yard")
    return run


def _plan(file: Fields, route_map: RouteMap) -> ChargePlan:
    percent = {}
    for run in file.sections("runs"):
        number, targets = run.count("run"), run.integers("percent", None)
        run.require(any(each.number == number for each in route_map.runs), "run", "is not on the map")
        run.require(len(targets) > 0 and np.all((targets >= 0) & (targets <= 100)), "percent", "is not from 0 to 100")
        percent[number] = targets
    return ChargePlan(file.positive("step_m"), percent)


def _share(file: Fields, key: str) -> float:
    share = float(file.floats(key))
    file.require(0 <= share <= 1, key, "is not from 0 to 1")
    return share
