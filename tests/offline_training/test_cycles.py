from itertools import groupby, pairwise

import numpy as np
import pytest

from firmware_bridge.logs.findings import Findings
from firmware_bridge.speed.source import InputOptions
from offline_training.cycles.cycle import build_cycle
from offline_training.cycles.pool import make_pool
from offline_training.shifts import cut_for, read_samples
from tests.driving import MAPLESS
from tests.predictor import reference
from tests.support import public, refusal, tripcast


def shifts_of(logs, model):
    return cut_for(model, read_samples([logs], InputOptions(), model.thresholds, Findings()))


def whole_statistics(speeds):
    *values, _ = reference.statistics(speeds, 0, len(speeds) - 1)
    returns_to_rest = sum(before >= 1 > after for before, after in pairwise(speeds))
    return [*values, returns_to_rest / (sum(v for v in speeds if v >= 1) / 3600)]


@pytest.fixture(scope="module")
def route_83(example_model):
    files = sorted(public("ztbus/route-83/train").iterdir())[::2]
    return cut_for(example_model, read_samples(files, InputOptions(), example_model.thresholds, Findings()))


@pytest.mark.parametrize("class_index", [None, 0, 1, 2])
def test_search_halves_the_papers_error_on_route_83_without_repeating_a_snippet(route_83, example_model, class_index):
    pool = make_pool(route_83, example_model, class_index)
    found, sampled = (build_cycle(pool, example_model, 1800, method, seed=11) for method in ("search", "paper"))
    assert found.errors.mean() <= min(0.005, sampled.errors.mean() / 2)
    assert found.errors.max() <= 0.02
    assert len(set(found.pieces)) == len(found.pieces)
    assert class_index is None or set(pool.trip_class[found.pieces + sampled.pieces]) == {class_index}


def test_target_is_over_the_trips_joined_with_the_mean_of_their_maxima(synthetic_logs, mapless_model):
    shifts = shifts_of(synthetic_logs / "day-00.csv", mapless_model)
    trips = [[0, *shifts[0].samples.speed_kmh[shifts[0].rows(trip.segment)].tolist()] for trip in shifts[0].trips]
    joined = [speed for trip in trips for speed in trip] + [0]
    expected = reference.statistics(joined, 1, len(joined) - 1)
    expected[2:5] = np.mean([reference.statistics(trip, 1, len(trip) - 1)[2:5] for trip in trips], axis=0)
    expected[13] = whole_statistics(joined[1:])[13]
    assert make_pool(shifts, mapless_model, None).target.statistics == pytest.approx(expected)


@pytest.mark.parametrize("method", ["search", "paper"])
@pytest.mark.parametrize("duration_s", [200, 5000])
def test_file_has_the_printed_statistics_rests_at_both_ends_and_follows_the_seed(
    tmp_path, synthetic_logs, method, duration_s
):
    options = ["cycle", synthetic_logs, "--model", MAPLESS, "--method", method, "--duration", duration_s]
    shown = tripcast(*options, "-o", tmp_path / "a.csv").stdout.splitlines()
    assert (tmp_path / "a.csv").read_text().startswith("time_s,speed_kmh\n0,0.000\n")
    time_s, speeds = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1).T
    assert time_s.tolist() == list(range(len(time_s)))
    assert len(time_s) == pytest.approx(duration_s, rel=0.02)
    assert speeds[-1] == 0
    assert max(len(list(run)) for idle, run in groupby(speeds == 0) if idle) <= 120
    assert [float(line.split()[-2]) for line in shown[1:15]] == pytest.approx(
        whole_statistics(speeds.tolist()), abs=0.002
    )

    tripcast(*options, "-o", tmp_path / "b.csv", "--format", "fastsim")
    assert (tmp_path / "b.csv").read_text().startswith("cycSecs,cycMps\n")
    assert np.loadtxt(tmp_path / "b.csv", delimiter=",", skiprows=1)[:, 1] * 3.6 == pytest.approx(speeds, abs=0.001)


@pytest.mark.parametrize(
    ("options", "cause"), [(["--class", 4], "classes 1 to 3"), (["--duration", 50_000], "add logs")]
)
def test_impossible_cycle_is_refused(tmp_path, synthetic_logs, options, cause):
    assert cause in refusal("cycle", synthetic_logs / "day-00.csv", "--model", MAPLESS, "-o", tmp_path / "a", *options)
    assert not (tmp_path / "a").exists()


def test_logs_of_another_route_than_the_models_map_are_refused(synthetic_logs):
    assert "from terminal to terminal" in refusal("cycle", synthetic_logs, "--model", "example", "-o", "-")
