import math
import re

import can
import numpy as np
import pandas as pd
import pytest

from firmware_bridge.bench.route_drive import example_shift
from firmware_bridge.output.published_frame import encode
from predictor.estimator import Estimator, Status
from predictor.statistics import STATISTICS
from tests.driving import MAPLESS
from tests.support import refusal, samples_of, tripcast, write_table
from tests.synthetic import synthetic_shift

SPEEDS = [*synthetic_shift(0, trip_m=2000), *[math.nan] * 200, 0]


@pytest.mark.parametrize("first_s", [-50, 0, 999_500, 1_700_000_000])
def test_csv_and_frames_hold_the_cores_estimates(tmp_path, mapless_model, first_s):
    log = write_table(tmp_path / "a.csv", SPEEDS, first_s)
    done = tripcast("replay", log, "--model", MAPLESS, "--csv", "-", "--frames", tmp_path / "sent.log")
    estimates = Estimator(mapless_model).feed(samples_of(SPEEDS, first_s))
    expected = [
        f"{second},{speed:.3f},{Status(status).name.lower()},{trip or ''},{snippet or ''},"
        + ",".join(f"{p:.3f}" for p in probabilities)
        for second, speed, status, trip, snippet, probabilities in zip(
            estimates.samples.second,
            estimates.samples.speed_kmh,
            estimates.status,
            estimates.trip_class,
            estimates.snippet_class,
            estimates.probabilities,
            strict=True,
        )
    ]
    header = "time_s,speed_kmh,status,trip_class,snippet_class,p1,p2,p3"
    assert done.stdout.splitlines() == [header, *(row.replace("nan", "") for row in expected)]
    frames = list(can.LogReader(tmp_path / "sent.log"))
    assert [frame.timestamp for frame in frames] == estimates.samples.second.tolist()
    assert np.array_equal([frame.data for frame in frames], encode(estimates, mapless_model.calibration_id, 0))


def test_summary_has_a_line_for_each_trip_with_the_share_of_seconds_right(tmp_path, mapless_model):
    lines = tripcast("replay", write_table(tmp_path / "a.csv", SPEEDS), "--model", MAPLESS).stdout.splitlines()
    estimates = Estimator(mapless_model).feed(samples_of(SPEEDS))
    assert lines[0].endswith("4 trips")
    for line, (trip, true_class) in zip(lines[2:6], estimates.trips, strict=True):
        right = np.mean(estimates.trip_class[trip.first_s : trip.last_s + 1] == true_class)
        assert line.split()[-3:-1] == [str(true_class), f"{right:.0%}"]


def test_log_with_speed_and_no_trip_is_no_error(tmp_path):
    done = tripcast("replay", write_table(tmp_path / "a.csv", [0] * 10))
    assert "no trip" in done.stdout
    assert "example model" in done.stderr


def test_output_never_replaces_the_log(tmp_path):
    log = write_table(tmp_path / "a.csv", [0] * 10)
    assert "already uses that file" in refusal("replay", log, "--csv", log)
    assert "already uses that file" in refusal("replay", tmp_path, "--csv", log)
    assert "looks like one of the logs" in refusal("train", "-o", log, write_table(tmp_path / "b.csv", [0]))


def test_damaged_model_is_refused_by_name(tmp_path):
    log = write_table(tmp_path / "a.csv", [0] * 10)
    assert f"{log}: not a tripcast model" in refusal("replay", log, "--model", log)


def test_rows_and_trips_carry_the_place(tmp_path, example_model):
    speeds = example_shift(0)
    write_table(tmp_path / "=drive.csv", speeds)
    tripcast("replay", "=drive.csv", "--csv", "rows.csv", "--trips", "trips.csv", cwd=tmp_path)
    rows, trips = pd.read_csv(tmp_path / "rows.csv"), pd.read_csv(tmp_path / "trips.csv")
    estimates = Estimator(example_model).feed(samples_of(speeds))
    assert list(rows)[-4:] == ["run", "to_terminal_m", "to_terminal_s", "charge_target"]
    assert rows.run.fillna(0).tolist() == estimates.places.run.tolist()
    np.testing.assert_allclose(rows.to_terminal_m, estimates.places.to_terminal_m, atol=0.5)
    assert list(trips) == ["file", "first_s", "last_s", "distance_m", "run", "whole", "trip_class", *STATISTICS]
    assert (trips.run.tolist(), trips.whole.tolist()) == ([1, 2, 1, 2], [1] * 4)
    assert set(trips.file) == {"./=drive.csv"}
    for trip in trips.itertuples():
        driven_kmh = rows.speed_kmh[trip.first_s : trip.last_s + 1]
        assert trip.max_speed == pytest.approx(driven_kmh.max(), abs=0.001)
        assert trip.distance_m == pytest.approx(driven_kmh.sum() / 3.6, rel=0.002)


def test_demo_shows_the_bus_being_found_a_countdown_a_changing_class_and_both_frames():
    shown = tripcast("demo").stdout
    assert "synthetic" in shown
    assert shown.index("not located") < shown.index("bus found") < shown.index("trip 4 ends")
    kilometres = [float(km) for km in re.findall(r"run 2: ([\d.]+) km", shown)[:4]]
    assert kilometres == sorted(set(kilometres), reverse=True)
    assert "18FFA780#" in shown
    assert "18FFA880#" in shown
    assert sum(f"class {number}    " in shown for number in (1, 2, 3)) > 1
