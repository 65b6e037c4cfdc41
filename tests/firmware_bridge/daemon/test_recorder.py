import gzip
import time
from pathlib import Path

import numpy as np
import pytest

from firmware_bridge.daemon import recorder
from firmware_bridge.daemon.logic import Tick
from predictor.errors import InputError
from tests.daemon_bench import MODEL
from tests.support import samples_of, tripcast
from tests.synthetic import synthetic_shift


def rows(folder):
    return [line for path in sorted(folder.iterdir()) for line in path.read_text().splitlines()[1:]]


def test_replay_of_split_recordings_gives_what_the_daemon_recorded(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "_FILE_BYTES", 20_000)
    daemon, speeds = bench(state_dir=tmp_path), synthetic_shift(0, trip_m=700).tolist()
    daemon.drive(speeds[:100] + [None] * 9 + speeds[100:])
    daemon.stop()
    folder, calibration = tmp_path / "recordings", f",,{daemon.published[0]['CalibrationId']},,,,"
    assert len(list(folder.iterdir())) > 2
    replayed = tripcast("replay", folder, "--model", MODEL, "--csv", "-").stdout.splitlines()[1:]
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
    assert rows(tmp_path)[-1] == "1700001080,0.000" + "," * 12


def test_oldest_recordings_go_to_keep_the_cap_and_other_files_stay(tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    writer = recorder.Recorder(tmp_path, 50_000, "boot1234")
    for first_s in range(0, 9000, 30):
        writer.write([Tick(samples_of([30] * 30, first_s))], 0)
        assert sum(path.stat().st_size for path in tmp_path.glob("0*")) <= 50_000
    seconds = [int(row.split(",")[0]) for row in rows(tmp_path)]
    assert seconds == list(range(seconds[0], 9000))
    assert 0 < seconds[0] < 7400
    assert (tmp_path / "notes.csv").read_text() == "mine"


def test_names_do_not_come_back_after_the_files_are_moved_away(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_700_000_000 + daemon.now_s)
    names, daemon = [], bench(record_only=True, record_dir=tmp_path)
    for restart in (False, True, False, True):
        daemon.drive([30] * 35)
        if restart:
            daemon.stop()
            daemon = bench(daemon.now_s + 2, record_only=True, record_dir=tmp_path)
        for path in tmp_path.iterdir():
            names.append(path.name)
            path.unlink()
    assert len(names) == 4
    assert names == sorted(set(names))


def test_file_of_release_0_1_0_is_left_as_it_is_and_joins_the_next(bench, tmp_path):
    name = "000001_boot-boot1234_at+1750000000.csv"
    old = gzip.decompress(Path(MODEL).with_name(f"{name}.gz").read_bytes())
    (tmp_path / name).write_bytes(old)
    last_s = int(old.splitlines()[-1].split(b",")[0]) - 1_750_000_000
    daemon = bench(last_s + 20, record_only=True, record_dir=tmp_path)
    daemon.drive([30] * 5)
    daemon.stop()
    assert [path.read_bytes() == old for path in sorted(tmp_path.iterdir())] == [True, False]
    assert f"{name} and 1 more file" in tripcast("replay", tmp_path, "--model", MODEL).stdout


def test_rows_that_release_0_1_0_appends_after_a_rollback_are_read(bench, tmp_path):
    daemon = bench(record_only=True, record_dir=tmp_path)
    daemon.drive([30] * 5)
    daemon.stop()
    (path,), last_s = tmp_path.iterdir(), int(rows(tmp_path)[-1].split(",")[0])
    path.write_text(path.read_text() + "".join(f"{last_s + n},40.000,,,,,,,,\n" for n in range(1, 4)))
    replayed = tripcast("replay", tmp_path, "--model", MODEL, "--csv", "-")
    assert [row.split(",")[1] for row in replayed.stdout.splitlines()[-4:]] == ["30.000", *["40.000"] * 3]
    assert "warning" not in replayed.stderr


def test_parked_bus_writes_nothing(bench, tmp_path):
    daemon = bench(state_dir=tmp_path)
    daemon.drive([None] * 200)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_second_daemon_cannot_use_the_same_folder(bench, tmp_path):
    bench(state_dir=tmp_path)
    with pytest.raises(InputError, match="another tripcast is using this folder"):
        bench(state_dir=tmp_path)
