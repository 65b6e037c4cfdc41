import numpy as np
import pytest

from firmware_bridge.logs import clock, stream
from firmware_bridge.speed.j1939_speed import ccvs_data
from predictor.errors import InputError
from tests.firmware_bridge.logs.reading import read, rows

START_S, ROWS = 1_700_000_000, 400


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(stream, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(stream, "LONGEST_LINE", 900)
    monkeypatch.setattr(clock, "_FEWEST_AT_ONCE", 150)


def table(path, stamps_s):
    path.write_text("time_s,speed_kmh\n" + "".join(f"{t},30\n" for t in stamps_s))
    return path


def candump(path, stamps_s):
    path.write_text("".join(f"({t:.6f}) can0 18FEF100#{ccvs_data(30).hex()}\n" for t in stamps_s))
    return path


@pytest.mark.parametrize("write", [table, candump])
@pytest.mark.parametrize("off_s", [-1e8, 1e8])
def test_stray_stamp_is_skipped_on_any_line(tmp_path, write, off_s):
    for line in (0, 1, *range(140, 215, 1 if off_s > 0 else 7), ROWS - 2, ROWS - 1):
        stamps_s = START_S + np.arange(ROWS, dtype=float)
        kept_s = np.delete(stamps_s, line)
        stamps_s[line] += off_s
        (samples,), findings = read(write(tmp_path / "a", stamps_s))
        assert rows(samples) == [(t, 30) for t in range(int(kept_s[0]), int(kept_s[-1]) + 1)], line
        assert "skipped 1 damaged" in findings.skipped[0]


@pytest.mark.parametrize("write", [table, candump])
@pytest.mark.parametrize("off_s", [-START_S, -3, 3, 5000])
@pytest.mark.parametrize("length", [2, 20])
def test_short_run_of_stray_stamps_does_not_stretch_the_log(tmp_path, write, off_s, length):
    stamps_s = START_S + np.arange(ROWS + 1) / 10
    stamps_s[150 : 150 + length] += off_s
    assert rows(read(write(tmp_path / "a", stamps_s))[0][0]) == [(START_S + t, 30) for t in range(41)]


@pytest.mark.parametrize("write", [table, candump])
@pytest.mark.parametrize("back_s", [2, 5, 1000])
def test_clock_that_stays_back_is_spliced_and_no_row_is_lost(tmp_path, write, back_s):
    stamps_s = START_S + np.arange(ROWS)
    stamps_s[200:] -= back_s + 1
    (samples,), findings = read(write(tmp_path / "a", stamps_s))
    assert rows(samples) == [(START_S + t, 30) for t in range(ROWS)]
    assert "steps back once" in findings.skipped[0]


@pytest.mark.parametrize("write", [table, candump])
def test_few_rows_before_the_clock_is_set_are_skipped(tmp_path, write):
    (samples,), _ = read(write(tmp_path / "a", [*range(5), *range(START_S, START_S + 50)]))
    assert samples.second.tolist() == list(range(START_S, START_S + 50))


def test_first_row_just_before_midnight_is_no_stray(tmp_path):
    (samples,), findings = read(table(tmp_path / "a", ["23:59:59", "00:00:00", "00:00:01", "00:00:02"]))
    assert (samples.second.tolist(), findings.skipped) == ([86399, 86400, 86401, 86402], [])


@pytest.mark.parametrize("stamps_s", [np.full(50, 7.0), np.arange(50) % 10 / 10])
def test_clock_that_stands_still_or_goes_round_within_a_second_is_refused(tmp_path, stamps_s):
    with pytest.raises(InputError, match="do not advance"):
        read(table(tmp_path / "a", stamps_s))
