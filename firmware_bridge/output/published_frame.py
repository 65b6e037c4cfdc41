"""The two frames that carry the estimate to the energy manager: the trip's class, and the place on the route."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firmware_bridge.j1939.pgn import ADDRESS_MASK, pgn_of, source_of
from firmware_bridge.links.identifier import Identifier as Identifier
from firmware_bridge.output import dbc
from firmware_bridge.output.layout import Layout
from predictor.errors import InputError
from predictor.estimator import NO_CLASS, Estimates
from predictor.model import MAX_CLASSES
from predictor.place.places import NO_RUN, Places

_LAYOUTS = dbc.layouts()
TRIP_LAYOUT: Layout = _LAYOUTS["TripPrediction"]
ROUTE_LAYOUT: Layout = _LAYOUTS["RoutePlace"]
PROBABILITIES = [f"Probability{number}" for number in range(1, MAX_CLASSES + 1)]
DEFAULT_IDENTIFIER = Identifier(0x18FFA780)
DEFAULT_ROUTE_IDENTIFIER = Identifier(0x18FFA880)
_DBC_EXTENDED_FLAG = 1 << 31


class Identifiers(NamedTuple):
    trip: Identifier = DEFAULT_IDENTIFIER
    route: Identifier | None = DEFAULT_ROUTE_IDENTIFIER  # without one, the place is not sent

    @classmethod
    def choose(cls, trip: Identifier, route: Identifier | None) -> "Identifiers":
        """Unless stated, the route frame has its default PGN, where that is free, and the trip frame's address."""
        if route is not None:
            if _same_message(trip, route):
                raise InputError(
                    f"0x{trip} and 0x{route} name the same message; give --route-identifier another, as in 0x18FFA880"
                )
            return cls(trip, route)
        default = DEFAULT_ROUTE_IDENTIFIER
        if trip.extended:
            default = Identifier(default.value & ~ADDRESS_MASK | source_of(trip.value))
        return cls(trip, None if _same_message(trip, default) else default)


def _same_message(one: Identifier, other: Identifier) -> bool:
    """A J1939 receiver ignores the priority."""
    if one.extended and other.extended:
        return pgn_of(one.value) == pgn_of(other.value) and source_of(one.value) == source_of(other.value)
    return one == other


def dbc_text(identifier: Identifier = DEFAULT_IDENTIFIER, route_identifier: Identifier | None = None) -> str:
    trip, route = Identifiers.choose(identifier, route_identifier)
    text, route_number = dbc.TEXT, _dbc_number(DEFAULT_ROUTE_IDENTIFIER)
    numbers = {_dbc_number(DEFAULT_IDENTIFIER): _dbc_number(trip)}
    if route:
        numbers[route_number] = _dbc_number(route)
    else:
        text = re.sub(rf".* {route_number} .*\n( SG_ .*\n)*", "", text)
    return re.sub("|".join(numbers), lambda default: numbers[default[0]], text)


def _dbc_number(identifier: Identifier) -> str:
    return str(identifier.value | _DBC_EXTENDED_FLAG if identifier.extended else identifier.value)


def encode(estimates: Estimates, calibration_id: int, first_counter: int) -> NDArray[np.uint8]:
    """The trip frame's payloads (seconds, 8)."""
    values: dict[str, ArrayLike] = {
        "TripClass": np.where(estimates.trip_class == NO_CLASS, np.nan, estimates.trip_class),
        "SnippetClass": np.where(estimates.snippet_class == NO_CLASS, np.nan, estimates.snippet_class),
        "Status": estimates.status,
        "CalibrationId": calibration_id,
    }
    values.update(dict.fromkeys(PROBABILITIES, np.nan))  # a model may have fewer classes
    values.update(zip(PROBABILITIES, estimates.probabilities.T, strict=False))
    return TRIP_LAYOUT.encode(values, np.arange(first_counter, first_counter + len(estimates)))


def encode_places(places: Places, first_counter: int) -> NDArray[np.uint8]:
    """The route frame's payloads (seconds, 8)."""
    values = {
        "Run": np.where(places.run == NO_RUN, np.nan, places.run),
        "DistanceToTerminal": places.to_terminal_m,
        "TimeToTerminal": places.to_terminal_s,
        "ChargeTarget": places.charge_target,
    }
    return ROUTE_LAYOUT.encode(values, np.arange(first_counter, first_counter + len(places.run)))
