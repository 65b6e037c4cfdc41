import time

import numpy as np
import pytest

from firmware_bridge.bench.synthetic import synthetic_shift
from firmware_bridge.daemon import recorder
from firmware_bridge.daemon.logic import Tick
from predictor.errors import InputError
from tests.support import samples_of, tripcast


def rows(folder):
    return [line for path in sorted(folder.iterdir()) for line in path.read_text().splitlines()[1:]]


def test_replay_of_split_recordings_gives_what_the_daemon_recorded(bench, tmp_path, monkeypatch, example_model):
    monkeypatch.setattr(recorder, "_FILE_BYTES", 20_000)
    daemon, speeds = bench(state_dir=tmp_path), synthetic_shift(0, trip_m=700).tolist()
    daemon.drive(speeds[:100] + [None] * 9 + speeds[100:])
    daemon.stop()
    folder, calibration = tmp_path / "recordings", f",,{example_model.calibration_id}"
    assert len(list(folder.iterdir())) > 2
    replayed = tripcast("replay", folder, "--csv", "-").stdout.splitlines()[1:]
    assert [row + calibration for row in replayed] == rows(folder)
    assert len({row.split(",")[3] for row in replayed} - {""}) > 1


def test_power_loss_costs_under_a_minute_and_a_restart_goes_on_in_order(bench, tmp_path):
    first = bench(state_dir=tmp_path)
    first.drive([30] * 119)
    first.crash()
    (path,) = (tmp_path / "recordings").iterdir()
    assert len(rows(path.parent)) > 119 - 60
    path.write_bytes(path.read_bytes() + b"1700000123,3")
    second = bench(first.now_s + 3, state_dir=tmp_path)
    second.drive([30] * 10)
    second.stop()
    assert 1 == min(steps := np.diff([int(row.split(",")[0]) for row in rows(path.parent)])) < max(steps) < 60


def test_date_that_arrives_before_the_bus_moves_is_taken(bench, tmp_path, monkeypatch):
    daemon = bench(record_only=True, record_dir=tmp_path)
    for wall_s in (1000, 1_700_000_000):
        monkeypatch.setattr(time, "time", lambda wall_s=wall_s: wall_s + daemon.now_s)
        daemon.drive([0] * 40)
    daemon.stop()
    assert rows(tmp_path)[-1] == "1700001080,0.000,,,,,,,,"


def test_oldest_recordings_go_to_keep_the_cap_and_other_files_stay(tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    writer = recorder.Recorder(tmp_path, 50_000, "boot1234")
    for first_s in range(0, 9000, 30):
        writer.write([Tick(samples_of([30] * 30, first_s))], 0)
        assert sum(path.stat().st_size for path in tmp_path.glob("0*")) <= 50_000
    seconds = [int(row.split(",")[0]) for row in rows(tmp_path)]
    assert seconds == list(range(seconds[0], 9000))
    assert 0 < seconds[0] < 7200
    assert (tmp_path / "notes.csv").read_text() == "mine"


def test_parked_bus_writes_nothing(bench, tmp_path):
    daemon = bench(state_dir=tmp_path)
    daemon.drive([None] * 200)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_second_daemon_cannot_use_the_same_folder(bench, tmp_path):
    bench(state_dir=tmp_path)
    with pytest.raises(InputError, match="another tripcast is using this folder"):
        bench(state_dir=tmp_path)
