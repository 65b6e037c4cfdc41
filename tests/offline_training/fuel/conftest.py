from functools import cache

import numpy as np
import pytest

from firmware_bridge.bench.route_drive import example_shift
from offline_training.fuel.calibration import calibrate
from tests.offline_training.fuel.buses import bus, hilly_power_kw, write_log


@pytest.fixture(scope="session")
def powered_logs(tmp_path_factory):
    """Seven synthetic shifts on the example's route, a day apart, with power."""
    folder = tmp_path_factory.mktemp("powered")
    for day in range(7):
        speed_kmh = np.round(example_shift(day), 2)
        write_log(folder / f"day-{day}.csv", speed_kmh, hilly_power_kw(speed_kmh), 1_700_000_000 + day * 86400)
    return sorted(folder.iterdir())


@pytest.fixture(scope="session")
def calibrated(powered_logs, example_model):
    """By the vehicle's name: tuned briefly on four of those shifts, and scored on three."""
    return cache(lambda name: calibrate(powered_logs[:4], example_model, bus(name), powered_logs[4:], generations=15))
