import math
from dataclasses import replace

import cantools
import numpy as np
import pytest
from crccheck.crc import Crc8SaeJ1850

from firmware_bridge.links.identifier import Identifier
from firmware_bridge.output import dbc, text_lines
from firmware_bridge.output.published_frame import Identifiers, dbc_text, encode, encode_places
from predictor.estimator import Estimator, Status
from tests.daemon_bench import ROUTE_FRAME, places_of, sealed
from tests.support import samples_of
from tests.synthetic import synthetic_shift


def test_cantools_and_crccheck_read_back_every_estimate(example_model):
    estimates = Estimator(example_model).feed(samples_of([*synthetic_shift(0, trip_m=1500), *[math.nan] * 6]))
    message = cantools.database.load_string(dbc_text()).get_message_by_frame_id(0x18FFA780)
    for row, payload in enumerate(map(bytes, encode(estimates, 0xBEEF, 14))):
        probabilities = [*estimates.probabilities[row], math.nan]
        assert {name: getattr(value, "name", value) for name, value in message.decode(payload).items()} == {
            "TripClass": estimates.trip_class[row] or "not_available",
            "SnippetClass": estimates.snippet_class[row] or "not_available",
            "Status": Status(estimates.status[row]).name.lower(),
            "Counter": (14 + row) % 16,
            "CalibrationId": 0xBEEF,
            "Checksum": Crc8SaeJ1850.calc(payload[:7]),
            **{
                f"Probability{number}": "not_available" if math.isnan(p) else pytest.approx(p, abs=0.00501)
                for number, p in enumerate(probabilities, 1)
            },
        }
    assert estimates.status[-1] == Status.NO_SPEED


def test_route_frame_equals_cantools_and_stops_at_the_ends_of_its_ranges():
    rows = np.random.default_rng(0).uniform([1, -500, -50, -5], [31, 700_000, 45_000, 140], (300, 4))
    rows[::2, 1] /= 20
    for counter, (row, payload) in enumerate(zip(rows, encode_places(places_of(rows), 9), strict=True), 9):
        metres, seconds, percent = row[1:].clip(0, [40_000, 40_000, 100])
        signals = {"DistanceToTerminal": metres, "TimeToTerminal": seconds, "ChargeTarget": percent}
        assert bytes(payload) == sealed(ROUTE_FRAME, signals | {"Run": int(row[0]), "Counter": counter % 16})


def test_layout_follows_a_change_to_the_dbc():
    changed = dbc.TEXT.replace("ChargeTarget : 40|8@1+ (0.5,0)", "ChargeTarget : 44|10@1+ (0.25,0)")
    signals = {"Run": 3, "DistanceToTerminal": 120, "TimeToTerminal": 30, "ChargeTarget": 99.75}
    (payload,) = dbc.layouts(changed)["RoutePlace"].encode(signals, 5)
    message = cantools.database.load_string(changed).get_message_by_name("RoutePlace")
    assert bytes(payload) == sealed(message, signals | {"Counter": 5})


def test_cached_layouts_are_what_cantools_reads():
    assert dbc.CACHE.read_text() == dbc.cache_text(), "run: python -m firmware_bridge.output.dbc"


@pytest.mark.parametrize(
    ("trip", "route", "expected"),
    [
        (0x5A0, None, [0x5A0, 0x18FFA880]),
        (0x18FF1090, 0x5A1, [0x18FF1090, 0x5A1]),
        (0x18FFA880, 0x18FFA780, [0x18FFA880, 0x18FFA780]),
        (0x18FFA880, None, [0x18FFA880]),
    ],
)
def test_dbc_follows_the_identifiers(trip, route, expected):
    messages = cantools.database.load_string(dbc_text(Identifier(trip), route and Identifier(route))).messages
    assert [(m.frame_id, m.is_extended_frame, m.cycle_time) for m in messages] == [
        (i, i > 0x7FF, 1000) for i in expected
    ]
    assert [m.name for m in messages] == ["TripPrediction", "RoutePlace"][: len(expected)]


def test_text_gains_the_place_only_from_a_model_with_a_map(example_model):
    without = replace(Estimator(example_model).feed(samples_of([0, 5, 9, 9], 2000)), places=None)
    rows = [(0, math.nan, math.nan, math.nan), (1, 0.4, 999.6, 0), (12, 40_005, 7, 100), (30, 999, 1020, math.nan)]
    located = replace(without, places=places_of(rows))
    endings = [b",,,,", b",1,0,1000,0.0", b",12,40005,7,100.0", b",30,999,1020,"]
    plain = text_lines.csv_rows(without.samples, without).splitlines()
    assert text_lines.csv_rows(located.samples, located).splitlines() == list(map(bytes.__add__, plain, endings))
    assert text_lines.csv_header(2, with_places=True).endswith(b",p2,run,to_terminal_m,to_terminal_s,charge_target\n")

    def lines(identifier, payloads):
        return [f"({2000 + n}.000000) can0 {identifier}#{bytes(p).hex().upper()}" for n, p in enumerate(payloads)]

    trip, route = lines("18FFA780", encode(without, 7, 3)), lines("18FFA880", encode_places(located.places, 3))
    assert text_lines.published_lines(without, 7, Identifiers(), 3).decode().splitlines() == trip
    both = text_lines.published_lines(located, 7, Identifiers(), 3).decode().splitlines()
    assert (both[::2], both[1::2]) == (trip, route)
