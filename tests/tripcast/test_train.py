import json
import os
import shutil

import numpy as np
import pytest

from tests.driving import MAPLESS
from tests.support import public, refusal, tripcast, write_table
from tests.synthetic import synthetic_shift


def trained(folder, *args):
    summary = tripcast("train", *args, "-o", folder / "model").stdout
    return json.loads(tripcast("inspect", folder / "model", "--json").stdout), " ".join(summary.split())


def test_route_83_gives_the_known_trips_and_twice_the_same_bytes(tmp_path):
    logs = public("ztbus/route-83/train")
    model, summary = trained(tmp_path, logs, "--no-map")
    assert model["trained_on"]["trips"] == 1657
    assert model["trained_on"]["snippets"] == pytest.approx(17_189, abs=20)
    assert [centroid[1] for centroid in model["trips"]["centroids"]] == pytest.approx([15.7, 17.3, 19.0], abs=0.1)
    assert "Terminals are being missed" in summary
    tripcast("train", *sorted(logs.iterdir(), reverse=True), "--no-map", "-o", tmp_path / "again", env=os.environ)
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_pca_on_route_83_picks_the_features_of_acceleration(tmp_path):
    model, _ = trained(tmp_path, public("ztbus/route-83/train"), "--features", "pca", "--no-map")
    assert model["trips"]["features"][:2] == ["rms_acceleration", "pke"]
    assert model["trips"]["features"][2] in ("mean_acceleration", "mean_deceleration")  # loadings 0.384 and 0.380


@pytest.mark.parametrize("count", [2, 4])
def test_options_reach_the_model_and_classes_rise_in_speed(tmp_path, synthetic_logs, count):
    options = ["--features", "mean_speed,max_speed", "--trip-classes", count, "--snippet-idle-s", 15]
    model, _ = trained(tmp_path, synthetic_logs, *options, "--calibration-id", "0x1234")
    assert model["trips"]["features"] == ["mean_speed", "max_speed"]
    assert (model["thresholds"]["snippet_idle_s"], model["calibration_id"]) == (15, 0x1234)
    speeds = [centroid[0] for centroid in model["trips"]["centroids"]]
    assert len(speeds) == count
    assert speeds == sorted(speeds)
    assert str(synthetic_logs.name).encode() not in (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("features", ["paper", "pca", "max_speed,rms_acceleration"])
def test_gps_spikes_do_not_stretch_the_scaling(tmp_path, synthetic_logs, features):
    logs = shutil.copytree(synthetic_logs, tmp_path / "logs")
    time_s, speeds = np.loadtxt(logs / "day-00.csv", delimiter=",", skiprows=1).T
    spiked = np.r_[speeds[:300], 150, speeds[301:], np.zeros(200), np.tile([0, 150, 0, 0], 20)]
    write_table(logs / "day-00.csv", spiked, int(time_s[0]))
    model, summary = trained(tmp_path, logs, "--features", features)
    assert "spikes" in summary
    chosen = [",".join(model[level]["features"]) for level in ("trips", "snippets")]
    clean, _ = trained(tmp_path, synthetic_logs, "--features", chosen[0], "--snippet-features", chosen[1])
    for level in ("trips", "snippets"):
        assert model[level]["maximum"] == pytest.approx(clean[level]["maximum"], rel=0.05)


def test_copied_logs_count_once(tmp_path, synthetic_logs):
    copies = shutil.copytree(synthetic_logs, tmp_path / "copies", ignore=shutil.ignore_patterns("day-1*"))
    tripcast("train", synthetic_logs, "-o", tmp_path / "once")
    warning = tripcast("train", synthetic_logs, copies, "-o", tmp_path / "twice").stderr
    assert "left out 10 of 22 shifts as copies" in warning
    assert (tmp_path / "twice").read_bytes() == (tmp_path / "once").read_bytes()
    scoring = ["--model", MAPLESS, "--json"]
    once = tripcast("evaluate", synthetic_logs, *scoring).stdout
    assert tripcast("evaluate", synthetic_logs, copies, *scoring).stdout == once


def test_too_few_trips_are_refused_and_the_old_model_stays(tmp_path):
    model = tmp_path / "model"
    model.write_bytes(b"old")
    line = refusal("train", write_table(tmp_path / "a.csv", synthetic_shift(0)), "-o", model)
    assert "found 4 usable trips" in line
    assert "at least 30" in line
    assert model.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--features", "mean_sped"], "unknown feature 'mean_sped'"),
        (["--trip-classes", "5"], "from 2 to 4"),
        (["--trip-idle-s", "10"], "must not decrease"),
        (["-o", "no/such/folder/model"], "cannot write there"),
    ],
)
def test_bad_option_gets_one_line(tmp_path, synthetic_logs, options, cause):
    assert cause in refusal("train", synthetic_logs, "-o", tmp_path / "model", *options)
