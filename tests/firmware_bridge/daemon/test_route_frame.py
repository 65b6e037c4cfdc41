"""The daemon's side of the place. Most tests make their places up."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest

from firmware_bridge.daemon import loop
from firmware_bridge.links.identifier import Identifier
from firmware_bridge.links.wiring import Wiring
from firmware_bridge.model_store import save_model
from tests.daemon_bench import MODEL, places_of
from tripcast.commands.status import _lines

CLAIM, TRIP, ROUTE = 0x18EEFF80, 0x18FFA780, 0x18FFA880
PLACE, NOWHERE = (2, 1234.0, 456.0, 45.3), (0, np.nan, np.nan, np.nan)


def locate(daemon, place):
    """None is a model without a map."""
    tracker = daemon.plan.logic.tracker

    def feed(samples):
        estimates = type(tracker).feed(tracker, samples)
        return replace(estimates, places=place and places_of([place] * len(estimates)))

    tracker.feed = feed
    return daemon


def sent_in(daemon, seconds):
    before = len(daemon.sent)
    daemon.drive([30] * seconds)
    return [frame.arbitration_id for frame in daemon.sent[before:]]


def shown(daemon, label):
    return dict(_lines(daemon.status))[label]


def test_place_goes_into_the_frame_the_status_and_the_recording(bench, tmp_path):
    daemon = locate(bench(state_dir=tmp_path), NOWHERE)
    assert sent_in(daemon, 2) == [CLAIM, TRIP, ROUTE, TRIP, ROUTE]
    assert shown(daemon, "place") == "not located"
    sent_in(locate(daemon, PLACE), 1)
    daemon.stop()
    signals = ["Run", "DistanceToTerminal", "TimeToTerminal", "ChargeTarget", "Counter"]
    assert [[frame[name] for name in signals] for frame in daemon.places[1:]] == [
        [*["not_available"] * 4, 1],
        [2, 1230, 460, 45.5, 2],
    ]
    assert shown(daemon, "place") == "run 2, 1.23 km and 0:07:36 to the terminal; charge target 45.3%"
    (recording,) = (tmp_path / "recordings").iterdir()
    header, *_, unlocated, located = csv.reader(recording.read_text().splitlines())
    calibration_id = str(daemon.plan.logic.tracker.model.calibration_id)
    assert header[8:] == ["p4", "calibration_id", "run", "to_terminal_m", "to_terminal_s", "charge_target"]
    assert (unlocated[8:], located[8:]) == (
        ["", calibration_id, *[""] * 4],
        ["", calibration_id, "2", "1234", "456", "45.3"],
    )


def test_route_frame_comes_and_goes_with_the_models_map_and_counts_for_itself(bench):
    daemon = bench()
    assert sent_in(daemon, 3) == [CLAIM, TRIP, TRIP, TRIP]
    assert sent_in(locate(daemon, PLACE), 2) == [TRIP, ROUTE] * 2
    locate(daemon, None)
    assert sent_in(daemon, 1) == [TRIP]
    daemon.say(0x18EAFF21, b"\xa8\xff\x00")
    assert sent_in(daemon, 1) == [TRIP]
    assert daemon.status["prediction"]["place"] is None
    sent_in(locate(daemon, PLACE), 1)
    assert [frame["Counter"] for frame in daemon.places] == [0, 1, 2]


def test_vehicle_gets_the_route_frame_only_if_its_identifier_is_stated(bench, monkeypatch):
    monkeypatch.setattr(Wiring, "is_bench", False)
    unstated = locate(bench(identifier=Identifier(TRIP)), PLACE)
    assert sent_in(unstated, 2) == [CLAIM, TRIP, TRIP]
    assert "route_identifier is not set" in unstated.status["output"]
    stated = locate(bench(identifier=Identifier(TRIP), route_identifier=Identifier(0x5A1)), PLACE)
    assert set(sent_in(stated, 2)) == {CLAIM, TRIP, 0x5A1}


@pytest.mark.parametrize(
    ("trip", "sent"),
    [
        (0x18FF1090, {0x18EEFF90, 0x18FF1090, 0x18FFA890}),
        (0x5A0, {0x5A0, CLAIM, ROUTE}),
        (ROUTE, {CLAIM, ROUTE}),
    ],
)
def test_default_route_frame_comes_from_a_claimed_address_and_never_takes_the_trip_frames_place(bench, trip, sent):
    frames = sent_in(locate(bench(identifier=Identifier(trip)), PLACE), 3)
    assert set(frames) == sent
    assert frames.count(trip) <= 4


def test_request_for_the_route_frame_gets_one_more_of_it_and_its_rival_is_shown(bench):
    daemon = locate(bench(), PLACE)
    sent_in(daemon, 2)
    for _ in range(3):
        daemon.say(0x18EA8021, b"\xa8\xff\x00")
        daemon.say(0x18FFA833, bytes(8))
        daemon.poll()
    assert [frame.arbitration_id for frame in daemon.sent[5:]] == [ROUTE]
    assert daemon.status["pgn_also_from"] == {"0x18FFA833": 3}


def test_lost_address_silences_both_frames(bench):
    daemon = locate(bench(), PLACE)
    sent_in(daemon, 2)
    daemon.say(CLAIM, bytes(8))
    assert sent_in(daemon, 3) == [0x18EEFFFE]


def test_reload_starts_and_stops_the_route_frame(bench, tmp_path, example_model):
    path = shutil.copy(MODEL, tmp_path / "model")
    daemon = bench(model=str(path))
    daemon.drive([0] * 2)
    save_model(example_model, path)
    loop.reload_model(daemon.plan)
    daemon.drive([0] * 3)
    shutil.copy(MODEL, path)
    loop.reload_model(daemon.plan)
    daemon.drive([0] * 4)
    assert (len(daemon.published), len(daemon.places)) == (9, 3)


def test_check_names_both_frames_of_a_model_with_a_map(bench):
    assert "0x18FFA780 and 0x18FFA880" in str(bench(model="example").plan)
