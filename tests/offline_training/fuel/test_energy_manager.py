"""The C energy manager drives a plainly written bus, on the frames that tripcast sends for the calibrated model."""

import ctypes
import shutil
import subprocess
from functools import cache
from pathlib import Path

import cantools
import numpy as np
import pytest
from cantools.database.can import c_source

from firmware_bridge.output.published_frame import dbc_text, encode, encode_places
from offline_training.fuel.ecu_header import ecu_header
from offline_training.fuel.plant import plant_of
from offline_training.fuel.strategies import Strategy
from predictor.estimator import Estimator
from tests.offline_training.fuel.buses import reference_fuel_g, reference_step
from tests.support import ROOT, samples_of

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
IN_C = [Strategy.BASELINE, Strategy.BY_CLASS, Strategy.WITH_TARGET]


@pytest.fixture(scope="module")
def ecu(calibrated, powered_logs, tmp_path_factory):
    """By the vehicle's name: a function that drives the first scored shift, and returns the engine's powers."""

    @cache
    def build(name):
        calibration, folder = calibrated(name), tmp_path_factory.mktemp("ecu")
        database = cantools.database.load_string(dbc_text())
        header, source, *_ = c_source.generate(database, "tripcast", "tripcast.h", "tripcast.c", "fuzzer.c", False)
        for file, text in (("tripcast.h", header), ("tripcast.c", source), ("calibration.h", ecu_header(calibration))):
            (folder / file).write_text(text)
        sources = ["tripcast.c", Path(__file__).with_name("ecu_bench.c"), *(ROOT / "deploy/ecu").glob("*.c")]
        options = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-I.", f"-I{ROOT / 'deploy/ecu'}"]
        subprocess.run(["cc", *options, *sources, "-lm"], cwd=folder, check=True)
        library = ctypes.CDLL(folder / "a.out")
        library.step.argtypes, library.step.restype = [*[ctypes.c_float] * 4, ctypes.c_uint32], ctypes.c_float
        speed_kmh = np.loadtxt(powered_logs[4], delimiter=",", skiprows=1, usecols=1)
        estimates = Estimator(calibration.model).feed(samples_of(speed_kmh, 1_700_000_000 + 4 * 86400))
        vehicle, duty = calibration.vehicle, calibration.scoring.duties[0]

        def drive(strategy, calibration_id=calibration.model.calibration_id, heard=True):
            frames = encode(estimates, calibration_id, 0), encode_places(estimates.places, 0)
            capacity_kj = vehicle.storage.usable_kwh * 3600
            charge_kj, engine_kw = capacity_kj if vehicle.charging else capacity_kj / 2, []
            library.begin(IN_C.index(strategy))
            rows = zip(duty.demand_kw.tolist(), duty.speed_mps.tolist(), duty.charger_kw.tolist(), *frames, strict=True)
            for second, (demand_kw, speed_mps, charger_kw, trip_frame, route_frame) in enumerate(rows):
                if heard:
                    library.hear(bytes(trip_frame), bytes(route_frame), 1000 * second)
                engine_kw.append(library.step(demand_kw, speed_mps, charge_kj / capacity_kj, charger_kw, 1000 * second))
                charge_kj, _ = reference_step(vehicle, charge_kj, demand_kw - charger_kw - engine_kw[-1])
            return engine_kw

        return drive

    return build


@pytest.mark.parametrize("strategy", IN_C)
@pytest.mark.parametrize("name", ["small-battery", "plug-in"])
def test_it_burns_the_same_fuel_as_the_simulator(ecu, calibrated, name, strategy):
    calibration, engine_kw = calibrated(name), ecu(name)(strategy)
    fuel_g = reference_fuel_g(calibration.vehicle, calibration.scoring.duties[0].net_kw, engine_kw)
    assert fuel_g == pytest.approx(calibration.ledgers[strategy][0].fuel_g, rel=0.001)
    _, table = plant_of(calibration.vehicle)
    assert np.mean(engine_kw == table.engine_kw[calibration.points[strategy][0]]) > 0.995


@pytest.mark.parametrize("strategy", IN_C[1:])
def test_it_is_the_baseline_without_frames_or_with_another_models(ecu, strategy):
    drive = ecu("small-battery")
    assert drive(strategy, heard=False) == drive(strategy, calibration_id=1) == drive(Strategy.BASELINE)
    assert drive(strategy) != drive(Strategy.BASELINE)
