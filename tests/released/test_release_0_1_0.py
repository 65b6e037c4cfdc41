"""What users stored with release 0.1.0 opens whole, and gives what it gave then.

The files in `0.1.0/` were made by that release (commit 9981c23) from synthetic driving, and must never be made again.
The recording has seven trips, a short and a long hole, and a stretch of unfamiliar speed. The states were saved in the
middle of its fourth trip. `example.msgpack` is that release's example model, credited in `models/README.md`.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from predictor.estimator import Method
from tests.daemon_bench import FRAME
from tests.support import tripcast

FOLDER = Path(__file__).with_name("0.1.0")
MODEL = FOLDER / "model.msgpack"
RECORDING = "000001_boot-boot1234_at+1750000000.csv"
RESTART_S = 4555.0  # five seconds after the states were saved


def lines(name):
    return gzip.decompress((FOLDER / f"{name}.gz").read_bytes()).decode().splitlines()


def test_model_holds_all_that_it_held():
    then = json.loads((FOLDER / "inspect.json").read_text())
    now = json.loads(tripcast("inspect", MODEL, "--json").stdout)
    for key in ("thresholds", "trips", "snippets", "initial", "transition", "emission", "familiar", "calibration_id"):
        assert now[key] == then[key]
    assert now["forecast"]["weights"] == then["forecast"]["weights"]
    assert now["trained_on"].items() >= then["trained_on"].items()


@pytest.mark.parametrize("method", Method)
def test_recording_and_model_give_the_same_frames_and_rows(tmp_path, method):
    recording, rows, frames = tmp_path / RECORDING, tmp_path / "rows.csv", tmp_path / "frames.log"
    recording.write_text("\n".join(lines(RECORDING)) + "\n")
    tripcast("replay", recording, "--model", MODEL, "--method", method, "--csv", rows, "--frames", frames)
    assert frames.read_text().splitlines() == lines(f"replay-{method}.log")
    then = [line.split(",") for line in lines(f"replay-{method}.csv")]
    assert [line.split(",")[: len(then[0])] for line in rows.read_text().splitlines()] == then


@pytest.mark.parametrize("method", Method)
def test_saved_state_goes_on_with_the_same_frames_and_no_others(bench, tmp_path, caplog, method):
    shutil.copy(FOLDER / f"state-{method}.msgpack", tmp_path / "state.msgpack")
    daemon = bench(RESTART_S, model=str(MODEL), state_dir=tmp_path, method=method)
    daemon.drive(map(float, lines("resumed-speeds.txt")))
    claim, *published = daemon.sent
    assert claim.arbitration_id == 0x18EEFF80
    assert {frame.arbitration_id for frame in published} == {FRAME.frame_id}
    assert [frame.data.hex() for frame in published] == lines(f"resumed-{method}.txt")
    assert "set aside" not in caplog.text
