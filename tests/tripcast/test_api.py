import doctest
import io
import json
import math
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import tripcast
from firmware_bridge.bench.route_drive import example_shift
from tests.driving import MAPLESS
from tests.support import ROOT, TRIPCAST, write_table
from tests.support import tripcast as command
from tests.synthetic import synthetic_shift
from tripcast.cli import COMMANDS

VEHICLE = ROOT / "vehicles/supercapacitor.toml"


def test_package_docstring_runs():
    assert doctest.testmod(tripcast) == (0, 3)


def test_predictor_gives_one_estimate_for_each_speed_however_they_are_fed(example_model):
    speeds = [*synthetic_shift(0, trip_m=1000)[:600], *[None] * 300, 5, math.nan]
    whole, stepwise = tripcast.Predictor(example_model).feed(speeds), tripcast.Predictor(example_model)
    assert len(stepwise.feed([])) == 0
    assert [stepwise.feed(speed).trip_class[0] for speed in speeds] == whole.trip_class.tolist()
    assert whole.status[899] == tripcast.Status.NO_SPEED
    assert len(set(whole.trip_class)) > 2


def test_a_drive_that_goes_through_the_core_in_parts_gives_the_same(monkeypatch):
    speeds = example_shift(0)[:4000]
    whole = tripcast.Predictor("example").feed(speeds)
    monkeypatch.setattr("tripcast.api.BLOCK_S", 1500)
    parts = tripcast.Predictor("example").feed(speeds)
    np.testing.assert_allclose(parts.places, whole.places, rtol=1e-12)
    np.testing.assert_equal(vars(parts) | {"places": None}, vars(whole) | {"places": None})


def test_replay_gives_the_commands_rows_and_the_last_trip(tmp_path, example_model):
    log = write_table(tmp_path / "a.csv", np.trim_zeros(synthetic_shift(0), "b"))
    blocks = list(tripcast.replay(log, example_model, "paper", speed_unit="kph"))
    rows = command("replay", log, "--method", "paper", "--csv", "-").stdout.splitlines()[1:]
    assert [number for block in blocks for number in block.trip_class] == [int(row.split(",")[3]) for row in rows]
    assert sum(len(block.trips) for block in blocks) == 4


def test_train_gives_the_commands_model(tmp_path, synthetic_logs):
    tripcast.save_model(tripcast.train(synthetic_logs, trip_classes=2, trip_idle_s=100), tmp_path / "api")
    command("train", synthetic_logs, "--trip-classes", 2, "--trip-idle-s", 100, "-o", tmp_path / "command")
    assert (tmp_path / "api").read_bytes() == (tmp_path / "command").read_bytes()
    with pytest.raises(tripcast.InputError, match="at least 30"):
        tripcast.train(synthetic_logs / "day-00.csv")


def test_train_takes_a_list_and_keeps_a_model_by_its_path(synthetic_logs, mapless_model):
    model = tripcast.train(sorted(synthetic_logs.iterdir()), keep=MAPLESS, no_map=True, seed=np.int64(1))
    assert model.calibration_id == mapless_model.calibration_id
    assert np.array_equal(model.trips.centroids, mapless_model.trips.centroids)
    assert model.trained_on.shifts == 12


def test_train_logs_its_warnings(synthetic_logs, caplog):
    tripcast.train(synthetic_logs, keep="example", no_map=True)
    assert "lacks the kept model's runs 1, 2" in caplog.text


@pytest.fixture(scope="module")
def route_logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("route")
    return [write_table(folder / f"{day}.csv", example_shift(day), 1_700_000_000 + day * 86400) for day in range(2)]


def test_trips_go_into_pandas_as_the_command_writes_them(route_logs):
    table = pd.DataFrame(tripcast.trips(route_logs, "example"))
    written = pd.read_csv(io.StringIO(command("replay", route_logs[0].parent, "--trips", "-").stdout))
    assert len(table) == 8
    pd.testing.assert_frame_equal(table.astype({"whole": int}), written, check_dtype=False, atol=1e-5)


def test_predictor_finishes_its_last_trip_and_then_begins_anew():
    speeds, predictor = example_shift(0)[:-600], tripcast.Predictor("example")
    first = predictor.feed(pd.Series(speeds))
    last = predictor.finish()
    assert (len(first.trips), len(last), len(last.trips)) == (3, 0, 1)
    assert last.trips[0].segment.last_s == pytest.approx(len(speeds), abs=3)
    assert predictor.finish().trips == []
    again = predictor.feed(speeds)
    assert again.samples.second[0] == len(speeds)
    assert set(first.places.run.tolist()) == {0, 1, 2}
    assert np.array_equal(again.places.to_terminal_m, first.places.to_terminal_m, equal_nan=True)


def test_evaluate_gives_the_commands_figures(route_logs):
    printed = json.loads(command("evaluate", *route_logs, "--model", "example", "--json").stdout)
    assert tripcast.evaluate(route_logs, "example").figures() == printed


def test_calibrate_gives_a_model_with_a_plan(route_logs, example_model):
    result = tripcast.calibrate(route_logs[0], "example", VEHICLE, score_on=route_logs[1:], generations=1)
    assert result.model.calibration_id == example_model.calibration_id
    assert result.figures()["planned_runs"] == [1, 2]
    assert np.isfinite(tripcast.Predictor(result.model).feed(example_shift(5)).places.charge_target).any()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda log: tripcast.load_model(None), "path is None"),
        (lambda log: tripcast.load_model("a\0b"), "must be a path"),
        (lambda log: tripcast.save_model("example", log / "model"), "Not a directory"),
        (lambda log: tripcast.save_model("example", log.parent), "Is a directory"),
        (lambda log: tripcast.save_model({}, log), "must be a Model"),
        (lambda log: tripcast.Predictor(log), "not a tripcast model"),
        (lambda log: tripcast.Predictor("example", "hmm"), "paper or fused"),
        (lambda log: tripcast.Predictor("example").feed("12"), "must be a number"),
        (lambda log: tripcast.Predictor("example").feed([1, None, "3"]), "must be a number"),
        (lambda log: tripcast.Predictor("example").feed([[0, 10], [1, 12]]), "one column"),
        (lambda log: tripcast.Predictor("example").feed(iter([1])), "must be a number"),
        (lambda log: tripcast.replay(log, "example", speed_units="mph"), "unknown option 'speed_units'"),
        (lambda log: tripcast.replay(log, "example", speed_unit=3.6), "must be text"),
        (lambda log: list(tripcast.replay(log.with_name("none"), "example")), "No such file"),
        (lambda log: tripcast.trips([log, 1], "example"), "one of logs is 1"),
        (lambda log: tripcast.trips(pd.DataFrame({"speed": [1]}), "example"), "a list of paths"),
        (lambda log: tripcast.trips([], "example"), "no logs"),
        (lambda log: tripcast.train(log, trip_classes="3"), "must be a whole number"),
        (lambda log: tripcast.train(log, idle_speed_kmh=True), "must be a number"),
        (lambda log: tripcast.train(log, no_map="no"), "True or False"),
        (lambda log: tripcast.train(log, keep="example", trip_classes=2), "contradicts"),
        (lambda log: tripcast.evaluate(log.with_name("none"), "example"), "No such file"),
        (lambda log: tripcast.calibrate(log, "example", log.with_name("none")), "No such file"),
        (lambda log: tripcast.calibrate(log, "example", VEHICLE, generations=1.5), "whole number"),
    ],
)
def test_bad_argument_raises_input_error_with_one_line(route_logs, call, cause):
    with pytest.raises(tripcast.InputError, match=cause) as raised:
        call(route_logs[0])
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example(name):
    assert f"example:\n  tripcast {name}" in command(name, "--help").stdout


def test_version_is_the_changelogs_newest():
    newest = next(line for line in (ROOT / "CHANGELOG.md").read_text().splitlines() if line.startswith("## "))
    assert command("--version").stdout == f"tripcast {newest[3:]}\n"


def test_missing_extra_is_named_with_its_command(tmp_path, synthetic_logs):
    hidden = "import sys, tripcast.cli; sys.modules['threadpoolctl'] = None; sys.exit(tripcast.cli.main())"
    arguments = [sys.executable, "-c", hidden, "train", synthetic_logs, "-o", tmp_path / "model"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "pip install '.[offline]'" in done.stderr


def test_closed_pipe_ends_quietly(synthetic_logs):
    arguments = [*TRIPCAST, "replay", synthetic_logs, "--csv", "-"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly_while_workers_read(tmp_path, synthetic_logs):
    os.mkfifo(slow := tmp_path / "slow")
    arguments = [*TRIPCAST, "evaluate", slow, synthetic_logs, "--model", "example"]
    # A shell's background job ignores SIGINT, and so would its children.
    as_in_a_terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, **as_in_a_terminal) as process, slow.open("w"):
        time.sleep(0.3)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
