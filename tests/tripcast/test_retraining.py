"""`train --keep`, on synthetic shifts along made-up streets."""

import random
from dataclasses import replace

import numpy as np
import pytest

from firmware_bridge.bench.route_drive import Street, route_shift
from firmware_bridge.model_store import load_model, save_model
from offline_training.fit.keeping import keep_runs
from offline_training.routes.mapping import Mapping
from offline_training.shifts import cut_for
from predictor.calibration_id import id_of_classes
from predictor.place.charge_plan import ChargePlan
from predictor.place.route_map import MAX_RUNS
from tests.driving import MAPLESS, made_up_street
from tests.support import refusal, samples_of, tripcast, write_table
from tripcast import Predictor, train

OUT, BACK = made_up_street(1, 2400), made_up_street(2, 2800)
OTHER_ROUTE = [made_up_street(3, 2600), made_up_street(4, 2200)]


def shift(seed, streets):
    rng = random.Random(seed)
    return route_shift(seed, streets, [rng.uniform(-1, 1) for _ in range(6)])


def logs(folder, streets, seeds, odometer=1.0):
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        write_table(folder / f"{seed}.csv", (odometer * shift(seed, streets)).round(2), 1_700_000_000 + seed * 86400)
    return folder


def places(model, speeds):
    return Predictor(model).feed(speeds).places


def told(*args):
    return " ".join(tripcast("train", *args).stdout.split())


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """A model whose charge target rises and falls by 60 points in each kilometre."""
    folder = tmp_path_factory.mktemp("old")
    model = train(logs(folder / "logs", [OUT, BACK], range(9)))
    waves = {run.number: 50 + 30 * np.sin(np.arange(run.length_m // 20 + 2) / 8) for run in model.route_map.runs}
    plan = ChargePlan(20.0, {number: wave.round().astype(int) for number, wave in waves.items()})
    save_model(replace(model, charge_plan=plan), folder / "model")
    return folder / "model"


def test_runs_keep_their_numbers_and_plan_and_a_new_route_gets_unused_ones(tmp_path, old):
    later = logs(tmp_path / "logs", [BACK, OUT], range(20, 27), odometer=1.02)  # from the other terminal
    logs(later, OTHER_ROUTE, range(30, 39))
    summary = told(later, "--keep", old, "-o", tmp_path / "new")
    before, after = load_model(old), load_model(tmp_path / "new")
    assert after.calibration_id == before.calibration_id == id_of_classes(after)
    assert not np.array_equal(after.transition, before.transition)
    speeds = shift(99, [OUT, BACK])
    was, now = places(before, speeds), places(after, speeds)
    driving = (was.run > 0) & (now.run > 0) & (speeds > 15)
    assert driving.sum() > 0.8 * (speeds > 15).sum()
    assert np.mean(was.run[driving] == now.run[driving]) > 0.98
    assert np.median(abs(was.charge_target - now.charge_target)[driving]) < 1.5
    assert set(places(after, shift(99, OTHER_ROUTE)).run.tolist()) == {0, 3, 4}
    assert "Kept the numbers of runs 1, 2. New on the map: runs 3, 4." in summary
    assert "no charge plan for runs 3, 4: run `tripcast calibrate` again" in summary


def test_a_moved_terminal_keeps_the_numbers_and_drops_the_plan(tmp_path, old):
    longer = Street(np.r_[OUT.cruise_kmh, made_up_street(5, 500).cruise_kmh], OUT.stops)
    summary = told(logs(tmp_path / "logs", [longer, BACK], range(20, 29)), "--keep", old, "-o", tmp_path / "new")
    new = load_model(tmp_path / "new")
    assert [run.number for run in new.route_map.runs] == [1, 2]
    (moved,) = [run.number for run in new.route_map.runs if run.length_m > 2850]
    assert moved not in (new.charge_plan.percent if new.charge_plan else {})
    assert "has changed" in summary
    assert "calibrate` again" in summary


def test_numbers_of_runs_that_are_gone_are_taken_last(old):
    model = load_model(old)
    (route,) = model.route_map.routes
    elsewhere = replace(route, weights=route.weights[::-1])
    numbers = [number for number in range(1, MAX_RUNS + 1) if number != 7]
    short = [replace(route.runs[0], number=number, yard_m=50, length_m=60, end_m=100) for number in numbers]
    crowded = replace(model, route_map=replace(model.route_map, routes=(replace(elsewhere, runs=tuple(short)),)))
    shifts = cut_for(model, [samples_of(shift(99, [OUT, BACK]))])
    mapping, runs = keep_runs(replace(crowded, charge_plan=None), Mapping(shifts, model.route_map))
    assert [run.number for run in mapping.route_map.routes[0].runs] == [7, 1]
    assert {trip.segment.run for trip in mapping.shifts[0].trips} - {0} == {7, 1}
    assert (runs.kept, runs.gone) == ([], numbers)


def test_a_released_model_gains_a_map_though_classes_have_no_trips(tmp_path, old):
    slow = logs(tmp_path / "logs", [OUT, BACK], range(9), odometer=0.7)
    summary = told(slow, "--keep", MAPLESS, "-o", tmp_path / "new", "--report", tmp_path / "report.html")
    before, after = load_model(MAPLESS), load_model(tmp_path / "new")
    assert (after.calibration_id, id_of_classes(after)) == (before.calibration_id, id_of_classes(before))
    assert len(after.route_map.runs) == 2
    assert after.trained_on.class_shares[2] == 0
    assert 3 not in Predictor(after).feed(0.7 * shift(99, [OUT, BACK])).trip_class
    assert "Kept trip class 3 has 0 of these logs' trips" in summary
    report = " ".join((tmp_path / "report.html").read_text().replace("&#39;", "'").split())
    warnings = summary.partition(" Wrote ")[0].split("Warning: ")[1:]
    assert len(warnings) == report.count("Warning:")
    assert all(warning.strip() in report for warning in warnings)


@pytest.mark.parametrize(
    "option",
    ["--trip-classes=2", "--features=pca", "--snippet-features=pke", "--trip-idle-s=80", "--calibration-id=1"],
)
def test_an_option_that_contradicts_the_kept_model_gets_one_line(tmp_path, old, option):
    line = refusal("train", old.parent / "logs", "--keep", old, option, "-o", tmp_path / "new")
    assert f"{option.replace('=', ' ')} contradicts the kept model" in line


def test_a_map_is_given_up_only_on_request(tmp_path, old, synthetic_logs):
    arguments = [synthetic_logs, "--keep", old, "--features", "paper", "--trip-idle-s", 120, "-o", tmp_path / "new"]
    assert "the kept model has a map" in refusal("train", *arguments)
    summary = told(*arguments, "--no-map")
    assert "lacks the kept model's runs 1, 2" in summary
    assert "The charge plan is lost" in summary


def test_a_model_is_not_overwritten_by_other_classes_under_its_id(tmp_path, synthetic_logs):
    model, report = tmp_path / "model", tmp_path / "report.html"
    arguments = [synthetic_logs, "--no-map", "--calibration-id", 5, "-o", model]
    told(*arguments, "--trip-classes", 2)
    before = model.read_bytes()
    assert "0x0005 too, but other classes" in refusal("train", *arguments, "--report", report)
    assert (model.read_bytes(), report.exists()) == (before, False)
    assert "Kept the classes" in told(*arguments, "--keep", model)
    assert "already uses that file" in refusal("train", *arguments[:-1], report, "--keep", model, "--report", model)
