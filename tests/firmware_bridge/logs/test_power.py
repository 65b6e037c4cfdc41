import math

import numpy as np
import pytest

from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.power import read_with_power
from firmware_bridge.speed.j1939_speed import ccvs_data
from firmware_bridge.speed.source import InputOptions, PowerOptions
from predictor.errors import InputError
from predictor.thresholds import Thresholds
from tests.support import public, write_table


def read(path, options=None, findings=None, **power):
    return read_with_power(
        [path], options or InputOptions(), PowerOptions(**power), Thresholds(), findings or Findings()
    )


def table(path, title, powers, first_s=0):
    path.write_text(f"time_s,{title},speed_kmh\n" + "".join(f"{first_s + t},{p},20\n" for t, p in enumerate(powers)))
    return path


@pytest.mark.parametrize(
    ("title", "per_kw", "options"),
    [
        ("power_kw", 1, {}),
        ("Power (W)", 1000, {}),
        ("demand [kW]", 1, {}),
        ("electric_powerDemand", 1000, {"unit": "W"}),
        ("load", 1, {"column": "load", "unit": "kw"}),
    ],
)
def test_power_keeps_its_sign_and_is_unknown_after_three_seconds(tmp_path, title, per_kw, options):
    (recording,) = read(table(tmp_path / "a", title, [50 * per_kw, -1 * per_kw, "", "x", "", "", 0]), **options)
    assert recording.power_kw == pytest.approx([50, -1, -1, -1, -1, math.nan, 0], nan_ok=True)
    assert recording.samples.speed_kmh.tolist() == [20] * 7


def test_joined_files_keep_their_power_and_a_log_without_any_has_none(tmp_path):
    table(tmp_path / "a", "power_kw", [1, 2], 100)
    table(tmp_path / "b", "power_w", [3000, 4000], 102)
    write_table(tmp_path / "c", [20, 20], 1000)
    joined, without = read(tmp_path)
    assert (joined.power_kw.tolist(), without.power_kw) == ([1, 2, 3, 4], None)


def test_unit_of_power_is_never_guessed(tmp_path):
    findings = Findings()
    assert read(table(tmp_path / "a", "power", [1, 2]), findings=findings)[0].power_kw is None
    assert "--power-unit" in findings.skipped[0]


@pytest.mark.parametrize(
    ("title", "cell", "options", "cause"),
    [
        ("power", 1, {"column": "power"}, "add --power-unit"),
        ("power_kw", 1, {"unit": "W"}, "is in kW, but --power-unit says W"),
        ("power_kw", 1, {"column": "demand"}, "no single column 'demand'"),
        ("motor_power_kw,aux_power_kw", "1,2", {}, "--power-column"),
        ("load", 1, {"unit": "kW"}, "found no valid value"),
        ("power_kw", 1, {"signal": "Power"}, "add --dbc"),
    ],
)
def test_unclear_power_says_why(tmp_path, title, cell, options, cause):
    with pytest.raises(InputError, match=cause):
        read(table(tmp_path / "a", title, [cell, cell]), **options)


def test_power_signal_stays_beside_plain_j1939_speed_across_a_step_of_the_clock(tmp_path):
    (tmp_path / "a.dbc").write_text('BO_ 291 Drive: 8 X\n SG_ Power : 0|16@1- (100,0) [0|1] "W" X\n')
    lines = [
        f"({1000 + t % 10 - 0.5:.6f}) can0 123#{(20 * t - 100).to_bytes(2, 'little', signed=True).hex()}\n"
        f"({1000 + t % 10:.6f}) can0 18FEF100#{ccvs_data(t).hex()}\n"
        for t in range(19)
    ]
    (tmp_path / "a").write_text("".join(lines))
    (recording,) = read(tmp_path / "a", InputOptions(dbc=tmp_path / "a.dbc"), signal="Power")
    assert recording.samples.speed_kmh.tolist() == list(range(19))
    assert recording.power_kw.tolist() == [2 * t - 10 for t in range(19)]


def test_real_shift_gives_the_power_in_its_file():
    path = min(public("ztbus/with-power/route-83/train").iterdir())
    expected = np.genfromtxt(path, delimiter=",", names=True)["power_kw"]
    assert read(path)[0].power_kw == pytest.approx(expected)
