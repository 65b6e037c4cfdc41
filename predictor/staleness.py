"""Says when driving has left what a model was trained on, and what to do. `evaluate` and the daemon both ask here.

A figure may differ from the training data by a fixed margin, which seasons stay within, or by what chance explains in
that much driving, if that is more. docs/checking.md says how the margins were chosen.
"""

import math
from enum import StrEnum
from typing import NamedTuple

from predictor.logbook import Driving
from predictor.model import Model
from predictor.place.places import NO_RUN
from predictor.place.route_map import RouteMap


class _Margin(NamedTuple):
    least: float
    chance: float  # in one unit of driving; it falls with the square root of the amount
    enough: float  # driving; in less, one breakdown or detour can decide the figure

    def exceeded(self, difference: float, amount: float) -> bool:
        return amount >= self.enough and difference > max(self.least, self.chance / math.sqrt(amount))


_LOCATED = _Margin(0.10, 2.5, 5)  # share of the distance, by km
_TIME = _Margin(0.08, 0.65, 5)  # share of the usual time, by hours in trips
_MIX = _Margin(0.30, 2.2, 5)  # share of the time that has gone to other classes, by hours in trips
# Training makes a terminal of a place at which a third of the passes lay over.
_LEAST_PASSES, _TERMINAL_IN_USE, _TERMINAL_DESERTED = 20, 1 / 3, 1 / 5
_ROUTE_IN_USE = 0.05  # of the distance; less may be road that it shares with the route that is driven

_RETRAIN = "retrain on recent logs with `tripcast train --keep`, which keeps the classes that the ECUs are tuned for"


class Kind(StrEnum):
    LOCATED = "located_share"
    TERMINAL = "terminal"
    TIMES = "run_times"
    MIX = "class_mix"


class Sign(NamedTuple):
    kind: Kind
    finding: str

    @property
    def advice(self) -> str:
        if self.kind is Kind.LOCATED:
            return f"Check that this is the route's model. If the route has changed or is new, {_RETRAIN}."
        return f"If that is going to last, {_RETRAIN}."

    def __str__(self) -> str:
        return f"{self.finding} {self.advice}"


def signs_of_staleness(model: Model, driving: Driving) -> list[Sign]:
    """Causes come before what may follow from them."""
    route_map = model.route_map
    findings = {
        Kind.LOCATED: _located(route_map, driving) if route_map else [],
        Kind.TERMINAL: _terminals(route_map, driving) if route_map else [],
        Kind.TIMES: _times(route_map, driving),
        Kind.MIX: _mix(model, driving),
    }
    return [Sign(kind, finding) for kind, found in findings.items() for finding in found]


def _time_words(ratio: float) -> str:
    return f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'less'} time than in training"


def _located(route_map: RouteMap, driving: Driving) -> list[str]:
    if not _LOCATED.exceeded(route_map.located_share - driving.located_share, driving.km):
        return []
    return [
        f"The bus was located in {driving.located_share:.0%} of {driving.km:,.0f} km, against "
        f"{route_map.located_share:.0%} in training."
    ]


def _terminals(route_map: RouteMap, driving: Driving) -> list[str]:
    """A terminal has moved if the bus drives the run, but lays over elsewhere."""
    if driving.located_share < route_map.located_share / 2:
        return []  # on another route, which shares some road with the map's
    route_m = [sum(driving.driven_m[run.number] for run in route.runs) for route in route_map.routes]
    findings = []
    for leg in route_map.legs:
        run = leg.run
        passes, layovers = driving.driven_m[run.number] / run.length_m, driving.layovers[run.number]
        driven = passes >= _LEAST_PASSES and route_m[leg.route] >= _ROUTE_IN_USE * sum(driving.driven_m)
        if driven and layovers < _TERMINAL_DESERTED * passes and driving.layovers[NO_RUN] > _TERMINAL_IN_USE * passes:
            findings.append(
                f"The terminal of run {run.number} seems to have moved: the bus laid over there after "
                f"{layovers:,.0f} of about {passes:,.0f} runs."
            )
    return findings


def _times(route_map: RouteMap | None, driving: Driving) -> list[str]:
    """Each run that has changed, or else all trips together, in which a change shows sooner."""
    findings = []
    for run in route_map.runs if route_map else ():
        ratio = driving.time_ratio(run.number)
        if ratio and _TIME.exceeded(abs(ratio - 1), driving.usual_s[run.number] / 3600):
            findings.append(f"Run {run.number} takes {_time_words(ratio)} ({driving.trips[run.number]:,.0f} trips).")
    ratio = driving.time_ratio()
    if not findings and ratio and _TIME.exceeded(abs(ratio - 1), sum(driving.usual_s) / 3600):
        findings.append(f"Trips take {_time_words(ratio)} for their distance ({sum(driving.trips):,.0f} trips).")
    return findings


def _mix(model: Model, driving: Driving) -> list[str]:
    total_s, trained = sum(driving.class_s), model.trained_on.class_shares
    # The trained shares are of all routes together, and no one route need have them.
    if not total_s or (model.route_map and len(model.route_map.routes) > 1):
        return []
    shares = [class_s / total_s for class_s in driving.class_s]
    moved = sum(max(now - then, 0) for now, then in zip(shares, trained, strict=True))
    if not _MIX.exceeded(moved, total_s / 3600):
        return []
    return [f"The classes have {_listed(shares)} of the time, against {_listed(trained)} in training."]


def _listed(shares: list[float]) -> str:
    *first, last = (f"{share:.0%}" for share in shares)
    return f"{', '.join(first)} and {last}"
