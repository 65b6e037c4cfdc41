"""What users stored with release 0.2.0 opens whole, and gives what it gave then.

The files in `0.2.0/` were made by that release from synthetic driving, and must never be made again. The model has a
map, a way from the depot and a made-up charge plan. The daemon recorded a depot run and three runs, and was restarted
at a stop on the second, where the state was saved.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from predictor import model_file
from tests.support import tripcast

FOLDER = Path(__file__).with_name("0.2.0")
MODEL, RECORDING = FOLDER / "model.msgpack", FOLDER / "recording.csv.gz"
ROWS_BEFORE_RESTART, RESTART_S = 1301, 2304.0
# The filter's floats may differ in their last bits between processors, which can tip a rounding.
TOLERANCES = {"trip_class": 0, "run": 0, "to_terminal_m": 1, "to_terminal_s": 1, "charge_target": 0.11, "p1": 0.0011}


def assert_same(now, then):
    assert then.run.notna().mean() > 0.5
    for column, tolerance in TOLERANCES.items():
        np.testing.assert_allclose(now[column], then[column], rtol=0, atol=tolerance, err_msg=column)


def test_model_is_written_as_it_was():
    data = MODEL.read_bytes()
    assert model_file.pack(model_file.unpack(data)) == data


def test_recording_and_model_give_what_the_daemon_recorded(tmp_path):
    tripcast("replay", RECORDING, "--model", MODEL, "--csv", tmp_path / "rows.csv")
    now, then = pd.read_csv(tmp_path / "rows.csv"), pd.read_csv(RECORDING)
    assert_same(now[now.time_s.isin(then.time_s)], then)


def test_saved_state_goes_on_from_the_same_place(bench, tmp_path):
    shutil.copy(FOLDER / "state.msgpack", tmp_path)
    then = pd.read_csv(RECORDING)[ROWS_BEFORE_RESTART:][:400]
    daemon = bench(RESTART_S, model=str(MODEL), state_dir=tmp_path)
    daemon.drive(then.speed_kmh)
    daemon.stop()
    (recording,) = (tmp_path / "recordings").iterdir()
    assert_same(pd.read_csv(recording)[-len(then) :], then)
