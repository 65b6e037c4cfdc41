"""A script of tripcast's own frames that takes an ECU through every class, status and fault. No model is run."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from math import nan
from typing import NamedTuple

from firmware_bridge.links.identifier import Identifier
from firmware_bridge.links.port import Frame
from firmware_bridge.output.layout import Layout
from firmware_bridge.output.published_frame import PROBABILITIES, ROUTE_LAYOUT, TRIP_LAYOUT, Identifiers
from predictor.estimator import Status
from predictor.model import MAX_CALIBRATION_ID

STEP_S = 5  # long enough for a time-out of 3 s to show
_SURE = 0.7  # the probability of the class that is sent
_RUN_S, _RUN_MPS = 20, 10
_FIRST_TARGET, _LAST_TARGET = 80, 20  # percent

Signals = Mapping[str, float]
_NOT_LOCATED: Signals = {"Run": nan, "DistanceToTerminal": nan, "TimeToTerminal": nan, "ChargeTarget": nan}
_MID_RUN: Signals = {"Run": 1, "DistanceToTerminal": 5000, "TimeToTerminal": 900, "ChargeTarget": 50}


class Fault(Enum):
    BAD_CHECKSUM = auto()
    FROZEN_COUNTER = auto()
    SILENCE = auto()


class Step(NamedTuple):
    sent: str
    expected: str  # of the ECU
    trip: Signals
    places: Sequence[Signals] = (_NOT_LOCATED,) * STEP_S  # one for each second
    trip_fault: Fault | None = None
    route_fault: Fault | None = None


def steps(classes: int, calibration_id: int, with_route: bool) -> Iterator[Step]:
    def trip(status: Status, trip_class: int) -> Signals:
        signals = dict.fromkeys(["TripClass", "SnippetClass", *PROBABILITIES], nan)
        if status is not Status.NO_SPEED:
            signals |= dict.fromkeys(PROBABILITIES[:classes], (1 - _SURE) / (classes - 1))
            signals |= {"TripClass": trip_class, "SnippetClass": 1, PROBABILITIES[trip_class - 1]: _SURE}
        return signals | {"Status": status, "CalibrationId": calibration_id}

    for status in (Status.TRACKING, Status.PRIOR):
        for number in range(1, classes + 1):
            yield Step(f"{status.name.lower()}, class {number}", f"use class {number}", trip(status, number))
    for status in (Status.UNFAMILIAR, Status.NO_SPEED):
        yield Step(status.name.lower(), "use the default calibration", trip(status, 1))
    good = Step("good frames", "use class 1", trip(Status.TRACKING, 1))
    if with_route:
        yield from _route_steps(good.trip)
        good = Step("good frames, on run 1", "use class 1 and the place", good.trip, [_MID_RUN] * STEP_S)

    unknown_id = calibration_id ^ MAX_CALIBRATION_ID
    default = "use the default calibration, and no place,"
    faults = [
        good._replace(sent="bad checksum", expected=f"{default} at once", trip_fault=Fault.BAD_CHECKSUM),
        good._replace(sent="frozen counter", expected=f"{default} within 3 s", trip_fault=Fault.FROZEN_COUNTER),
        good._replace(
            sent=f"unknown CalibrationId 0x{unknown_id:04X}",
            expected=f"{default} at once",
            trip={**good.trip, "CalibrationId": unknown_id},
        ),
        good._replace(
            sent="silence", expected=f"{default} within 3 s", trip_fault=Fault.SILENCE, route_fault=Fault.SILENCE
        ),
    ]
    if with_route:
        for fault, when in zip(Fault, ("at once", "within 3 s", "within 3 s"), strict=True):
            sent = f"route frame alone: {fault.name.lower().replace('_', ' ')}"
            faults.append(good._replace(sent=sent, expected=f"use class 1, and no place, {when}", route_fault=fault))
    for step in faults:
        yield from (good, step)
    yield good


def _route_steps(trip: Signals) -> Iterator[Step]:
    run = [
        {
            "Run": 1,
            "DistanceToTerminal": left_s * _RUN_MPS,
            "TimeToTerminal": left_s,
            "ChargeTarget": _LAST_TARGET + (_FIRST_TARGET - _LAST_TARGET) * left_s / _RUN_S,
        }
        for left_s in range(_RUN_S, -1, -1)
    ]
    sent = f"run 1: {_RUN_S * _RUN_MPS} m to 0 m, target {_FIRST_TARGET}% to {_LAST_TARGET}%"
    yield Step(sent, "use class 1 and the place, and follow the target", trip, run)
    without_plan = {**_MID_RUN, "Run": 2, "ChargeTarget": nan}
    yield Step(
        "run 2, with no charge target", "use class 1 and the place, but no target", trip, [without_plan] * STEP_S
    )
    yield Step("not located", "use class 1, and no place", trip)


class Sender:
    """Turns steps into frames, with counters that run on from step to step."""

    def __init__(self, identifiers: Identifiers) -> None:
        self._trip = _Message(identifiers.trip, TRIP_LAYOUT)
        self._route = _Message(identifiers.route, ROUTE_LAYOUT) if identifiers.route else None

    def seconds(self, step: Step) -> Iterator[list[Frame]]:
        for place in step.places:
            frames = self._trip.frames(step.trip, step.trip_fault)
            if self._route:
                frames += self._route.frames(place, step.route_fault)
            yield frames


class _Message:
    def __init__(self, identifier: Identifier, layout: Layout) -> None:
        self._identifier, self._layout = identifier, layout
        self._counter = -1

    def frames(self, signals: Signals, fault: Fault | None) -> list[Frame]:
        if fault is Fault.SILENCE:
            return []
        if fault is not Fault.FROZEN_COUNTER:
            self._counter += 1
        (payload,) = self._layout.encode(signals, self._counter)
        if fault is Fault.BAD_CHECKSUM:
            payload[self._layout.checksum_byte] ^= 0xFF
        return [Frame(self._identifier.value, self._identifier.extended, payload.tobytes())]
