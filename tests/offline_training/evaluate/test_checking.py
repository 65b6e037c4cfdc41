"""On synthetic shifts along the example model's route."""

import json
from dataclasses import replace

import numpy as np
import pytest

from firmware_bridge.bench.route_drive import route_shift, streets_of
from offline_training.evaluate import checking
from offline_training.evaluate.check_words import stale_words
from offline_training.evaluate.checking import check_logs, check_shifts
from offline_training.evaluate.comparison import Comparison
from offline_training.evaluate.replayed import replay
from offline_training.shifts import cut_for, cut_shifts
from predictor.estimator import Estimator
from tests.driving import MAPLESS, made_up_street
from tests.support import refusal, samples_of, tripcast, write_table

NOVEMBER_S, MONTH_S = 1_700_000_000, 30 * 86400


@pytest.fixture(scope="module")
def drives(example_model):
    return [route_shift(seed, streets_of(example_model.route_map)) for seed in range(4)]


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, drives):
    """Bus 7 drives three shifts in November, and bus 8 one in December."""
    folder = tmp_path_factory.mktemp("fleet")
    for index, (drive, bus) in enumerate(zip(drives, "7778", strict=True)):
        (folder / bus).mkdir(exist_ok=True)
        write_table(folder / bus / f"{index}.csv", drive, NOVEMBER_S + index * 86400 + (MONTH_S if bus == "8" else 0))
    return folder


def test_one_pass_gives_the_trips_and_snippets_that_training_cuts(example_model, mapless_model, drives):
    samples = samples_of(np.concatenate([drives[0], drives[1][:2500]]))
    for model in (example_model, mapless_model):
        (shift,), (expected,) = cut_shifts([samples], model.thresholds), cut_for(model, [samples])
        assert len(expected.trips) > 2
        assert replay(shift, model).shift.trips == expected.trips


def test_place_and_time_are_scored_against_what_was_then_driven(example_model, drives):
    samples = samples_of(drives[0])
    estimates, distance_m, time_s = Estimator(example_model).feed(samples), [], []
    mps = np.where(samples.speed_kmh >= 1, samples.speed_kmh / 3.6, 0)
    places = estimates.places
    for trip, _ in estimates.trips:
        for second in range(trip.first_s, trip.last_s + 1):
            done_m, left_m = mps[trip.first_s : second + 1].sum(), mps[second + 1 : trip.last_s + 1].sum()
            if mps[second] and places.run[second] and min(done_m, left_m) > 150:
                distance_m.append(abs(places.to_terminal_m[second] - left_m))
                time_s.append(abs(places.to_terminal_s[second] - (trip.last_s - second)))
    figures = check_shifts(cut_shifts([samples], example_model.thresholds), example_model).figures()
    assert figures["place"]["arrivals"] == 4
    assert figures["place"]["distance_95_m"] == pytest.approx(np.percentile(distance_m, 95), abs=0.01)
    assert figures["place"]["time_mean_s"] == pytest.approx(np.mean(time_s), abs=0.01)
    assert figures["located_share"] == pytest.approx(mps[places.run > 0].sum() / mps.sum())
    assert figures["km"] == pytest.approx(mps.sum() / 1000)


def test_each_month_and_folder_scores_as_it_would_alone(example_model, fleet):
    figures = json.loads(tripcast("evaluate", fleet, "--model", "example", "--json").stdout)
    assert figures == check_logs([fleet], [example_model])[0].figures()
    assert figures["accuracy"] == pytest.approx(figures["predictors"]["fused"]["accuracy"])
    for bus, month in (("7", "2023-11"), ("8", "2023-12")):
        alone = check_logs([fleet / bus], [example_model])[0].figures()
        part = figures["by_folder"][str(fleet / bus)]
        assert part == figures["by_month"][month] == {key: alone[key] for key in part}
    runs = figures["by_run"].values()
    assert [run["trips"] for run in runs] == [8, 8]
    right_h = sum(run["accuracy"] * run["hours"] for run in runs)
    assert right_h == pytest.approx(figures["accuracy"] * figures["hours"])
    shown = tripcast("evaluate", fleet, "--model", "example").stdout
    assert all(words in shown for words in ("By run", "By month", "By folder", "arrivals that followed"))


def test_logs_of_another_route_get_the_located_share_and_advice(tmp_path, example_model, fleet):
    log = write_table(tmp_path / "a.csv", route_shift(0, [made_up_street(seed, 6000) for seed in (1, 2)]))
    shown = " ".join(tripcast("evaluate", log, "--model", "example").stdout.split())
    assert "located in 0.0% of the 24 km" in shown
    assert "Check that this is the route's model" in shown
    (elsewhere,), (at_home,) = check_logs([log], [example_model]), check_logs([fleet / "8"], [example_model])
    assert elsewhere.figures().keys() == at_home.figures().keys()
    assert (elsewhere.figures()["trips"], elsewhere.figures()["stale"][0]["sign"]) == (0, "located_share")


def test_one_bus_on_another_route_is_named_though_the_fleet_fits(example_model, drives):
    stray = route_shift(0, [made_up_street(1, 5000)])
    shifts = [
        replace(cut_shifts([samples_of(drive)], example_model.thresholds)[0], folder=folder)
        for drive, folder in zip([*drives, stray], ["bus-7"] * 4 + ["bus-9"], strict=True)
    ]
    assert "as a whole, but not bus-9. In bus-9: The bus was located" in stale_words(
        check_shifts(shifts, example_model)
    )


def test_two_models_are_each_scored_as_alone(fleet):
    both = json.loads(tripcast("evaluate", fleet, "--model", MAPLESS, "--model", "example", "--json").stdout)
    alone = [json.loads(tripcast("evaluate", fleet, "--model", m, "--json").stdout) for m in (MAPLESS, "example")]
    assert both["models"] == alone
    assert both["second_lead"] == pytest.approx(alone[1]["accuracy"] - alone[0]["accuracy"])
    low, high = both["second_lead_interval"]
    assert low < both["second_lead"] < high
    assert not both["same_classes"]
    assert "different classes" in tripcast("evaluate", fleet, "--model", MAPLESS, "--model", "example").stdout
    assert "3 times" in refusal("evaluate", fleet, *["--model", "example"] * 3)


def test_model_compared_with_itself_has_no_lead_in_any_draw(example_model, fleet):
    comparison = Comparison(*check_logs([fleet], [example_model] * 2))
    assert (comparison.same_classes, comparison.lead, comparison.lead_interval()) == (True, 0, (0, 0))


def test_logs_are_read_again_only_for_other_thresholds(mapless_model, example_model, fleet, monkeypatch):
    read, read_shifts = [], checking.read_shifts
    monkeypatch.setattr(checking, "read_shifts", lambda *args: read.append(args) or read_shifts(*args))
    hasty = replace(mapless_model, thresholds=replace(mapless_model.thresholds, trip_idle_s=30))
    usual, _, cut_short = check_logs([fleet / "8"], [mapless_model, example_model, hasty])
    assert len(read) == 2
    assert cut_short.overall.trips > usual.overall.trips
    assert Comparison(usual, cut_short).lead_interval() is None
