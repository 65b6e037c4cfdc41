import json
from dataclasses import replace

import numpy as np
import pytest

from firmware_bridge.model_store import load_model
from offline_training.evaluate.scores import Interval
from offline_training.fuel import report, verdict
from offline_training.fuel.calibration import calibrate
from offline_training.fuel.reading import Inputs, read_logs
from offline_training.fuel.results import Outcome
from offline_training.fuel.strategies import Strategy
from offline_training.fuel.vehicle import Charging, Engine
from predictor import model_file
from predictor.errors import InputError
from tests.driving import MAPLESS
from tests.offline_training.fuel.buses import bus, write_log
from tests.support import write_table
from tripcast import replay
from tripcast.cli import main


@pytest.fixture(scope="module")
def drive(powered_logs):
    """Speed and power."""
    return np.loadtxt(powered_logs[0], delimiter=",", skiprows=1)[:, 1:].T


def only_duty(path, model, vehicle=None, **inputs):
    (duty,) = read_logs([path], Inputs(**inputs), model, vehicle or bus()).duties.values()
    return duty


@pytest.mark.parametrize("name", ["small-battery", "plug-in"])
def test_target_saves_fuel_over_hills_and_nothing_beats_the_optimum(calibrated, name):
    calibration = calibrated(name)
    fuel_g = {strategy: np.array([shift.fuel_g for shift in each]) for strategy, each in calibration.ledgers.items()}
    assert all((fuel_g[Strategy.OPTIMUM] <= each).all() for each in fuel_g.values())
    assert calibration.outcomes[Strategy.WITH_TARGET].saving > 0.003
    assert calibration.outcomes[Strategy.RULES].saving < 0
    km = sum(duty.speed_mps.sum() for duty in calibration.scoring.duties) / 1000
    litres = fuel_g[Strategy.BASELINE].sum() / 835
    assert calibration.outcomes[Strategy.BASELINE].litres_per_100_km == pytest.approx(100 * litres / km)


def test_target_is_low_before_a_descent_and_high_before_a_climb(calibrated):
    plan = calibrated("small-battery").model.charge_plan
    before_descent, before_climb = plan.target(np.array([1, 2]), np.array([7300 - 3000, 14600 - 9000]))
    assert before_descent < 25 < 60 < before_climb


def test_plug_in_charges_at_its_terminal_only_and_plans_to_arrive_low(calibrated):
    calibration = calibrated("plug-in")
    for duty in calibration.scoring.duties:
        loops = (duty.speed_mps.cumsum() / duty.speed_mps.sum() * 2)[duty.charger_kw > 0]
        assert set(loops.round(1).tolist()) == {0.5, 1.5}
        assert duty.speed_mps[duty.charger_kw > 0].max() < 0.3
    percent = calibration.model.charge_plan.percent
    assert percent[1][0] + 30 < percent[2][-1]


def test_scored_logs_do_not_change_what_is_tuned(powered_logs, example_model):
    one, other = (
        calibrate([*powered_logs[:2], scored], example_model, bus(), [scored], generations=2)
        for scored in powered_logs[2:4]
    )
    assert (one.gains, len(one.tuning.duties)) == (other.gains, 2)
    assert model_file.pack(one.model) == model_file.pack(other.model)
    assert one.outcomes != other.outcomes


def test_command_writes_a_model_that_publishes_the_target(powered_logs, example_model, tmp_path, capsys):
    options = ["--model", "example", "--vehicle", bus().path, "-o", tmp_path / "new", "--generations", 2]
    assert main(["calibrate", *map(str, [*powered_logs[:3], *options]), "--json"]) == 0
    figures, model = json.loads(capsys.readouterr().out), load_model(tmp_path / "new")
    assert list(figures["strategies"]) == list(Strategy)
    assert list(figures["gains"]) == ["baseline", "with_target", "class_1", "class_2", "class_3"]
    assert (figures["tuned_on"]["shifts"], figures["scored_on"]["shifts"]) == (2, 1)
    assert model_file.pack(replace(model, charge_plan=None)) == model_file.pack(example_model)
    targets = np.concatenate([block.places.charge_target for block in replay(powered_logs[6], model)])
    assert np.isfinite(targets).mean() > 0.7


def test_command_does_not_write_the_model_over_a_log(powered_logs, tmp_path, capsys):
    first = write_table(tmp_path / "first.csv", [0, 5])
    options = ["--model", "example", "--vehicle", bus().path, "-o", first, *powered_logs[:2]]
    assert main(["calibrate", *map(str, options)]) == 2
    assert "looks like one of the logs" in capsys.readouterr().err


def test_speed_alone_and_no_map_give_the_other_rows_and_say_what_is_missing(synthetic_logs, tmp_path, capsys):
    options = ["--model", MAPLESS, "--vehicle", bus("plug-in").path, "-o", tmp_path / "new", "--generations", 2]
    assert main(["calibrate", *map(str, [*sorted(synthetic_logs.iterdir())[:2], *options])]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert [name for name in verdict.NAMES.values() if name not in text] == ["with the charge target"]
    assert all(words in text for words in ("hills are missing", "has no map", "every layover", "under 3 scored"))


def test_report_draws_each_run_and_keeps_a_name_as_text(calibrated, tmp_path):
    calibration = calibrated("small-battery")
    page = report.render(
        replace(calibration, vehicle=replace(calibration.vehicle, path=tmp_path / "<i>.toml"))
    ).decode()
    assert all(words in page for words in ("Run 1: ", "Run 2: ", "&lt;i&gt;", verdict.of_target(calibration)[:30]))
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("saving", "interval", "words"),
    [
        (0.02, (0.01, 0.03), "saves 2.00%"),
        (0.02, (-0.01, 0.05), "cannot be told from zero"),
        (0.0015, (0.001, 0.002), "cannot be told from zero, as tuning"),
        (-0.02, (-0.03, -0.01), "costs fuel"),
    ],
)
def test_verdict_claims_only_what_can_be_told_from_zero(saving, interval, words):
    assert words in verdict.judged("It", Outcome(40, saving, Interval(*interval), 0, 0, 0, 0, 0))


@pytest.mark.parametrize(
    ("factor", "message", "remedy"),
    [
        (1000, "if it is in W, correct the unit", None),
        (-1, "its sign is reversed", {"reverse_power": True}),
        (0, "only 0 kW while the bus speeds up", None),
    ],
)
def test_implausible_power_is_refused_and_the_remedy_works(drive, example_model, tmp_path, factor, message, remedy):
    speed_kmh, power_kw = drive
    log = write_log(tmp_path / "odd.csv", speed_kmh, factor * power_kw)
    with pytest.raises(InputError, match=rf"odd\.csv.*{message}"):
        only_duty(log, example_model)
    if remedy:
        assert only_duty(log, example_model, **remedy).demand_kw == pytest.approx(power_kw, abs=0.01)


def test_seconds_without_power_are_left_out_and_never_zero(drive, example_model, tmp_path, caplog):
    speed_kmh, power_kw = drive[0], drive[1].copy()
    power_kw[1000:1103], power_kw[2000] = np.nan, 65535
    duty = only_duty(write_log(tmp_path / "holes.csv", speed_kmh, power_kw), example_model)
    assert len(duty) == len(power_kw) - 101  # a reading holds for 3 s
    assert duty.demand_kw[1003:1900] == pytest.approx(power_kw[1103:2000])
    assert "left out 101 seconds" in caplog.text
    power_kw[3000:] = np.nan
    with pytest.raises(InputError, match="no shift has power in 80%"):
        only_duty(write_log(tmp_path / "holes.csv", speed_kmh, power_kw), example_model)


def test_road_load_is_never_mixed_with_measured_power(drive, powered_logs, example_model, tmp_path, caplog):
    speed_only = write_table(tmp_path / "speed.csv", drive[0])
    logs = read_logs([speed_only, powered_logs[1]], Inputs(), example_model, bus())
    assert (len(logs.duties), logs.measured) == (1, True)
    assert "left out 1 of 2 shifts" in caplog.text
    with pytest.raises(InputError, match=r"no power, and there is no \[body\]"):
        only_duty(speed_only, example_model, replace(bus(), body=None))


@pytest.mark.parametrize(
    ("shifts", "change", "message"),
    [
        (2, {"engine": Engine((10, 20), (2500, 4600), 3)}, "too small for this route: flat out at 20 kW"),
        (2, {"charging": Charging(300, (7,))}, r"after_runs has 7, but the model's runs are \[1, 2\]"),
        (1, {}, "need a shift each"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(powered_logs, example_model, shifts, change, message):
    with pytest.raises(InputError, match=message):
        calibrate(powered_logs[:shifts], example_model, replace(bus(), **change))
