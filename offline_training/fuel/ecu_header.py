"""A calibration as C, for `deploy/ecu/energy_manager.c`."""

import textwrap
from collections.abc import Iterable

import numpy as np

from offline_training.fuel.gains import Gains
from offline_training.fuel.plant import OFF, plant_of
from offline_training.fuel.results import Calibration
from predictor.model import MAX_CLASSES

_CONSTANTS = ("best_kw", "best_g_per_kj", "unmet_g_per_kj", "capacity_kj", "loss_per_kw2", "discharge_kw", "charge_kw")


def ecu_header(calibration: Calibration) -> str:
    """A set of gains that was not tuned, for want of a plan or of that class, is the baseline's."""
    plant, table = plant_of(calibration.vehicle)
    sets = calibration.gains
    names = {"baseline": "baseline", "with_target": "with_target"}
    names |= {f"by_class[{index}]": f"class_{index + 1}" for index in range(MAX_CLASSES)}
    members = {
        "calibration_id": f"0x{calibration.model.calibration_id:04X}u",
        "points": str(len(table.engine_kw) - 1),
        "engine_kw": _braced(map(_literal, table.engine_kw[OFF + 1 :])),
        "fuel_g_per_s": _braced(map(_literal, table.fuel_g[OFF + 1 :])),
        **{name: _literal(getattr(plant, name)) for name in _CONSTANTS},
        **{member: _gains(sets.get(name, sets["baseline"])) for member, name in names.items()},
    }
    lines = [
        "/* Written by `tripcast calibrate`. These gains belong to the model that was written with them. */",
        '#include "energy_manager.h"',
        "",
        "static const struct energy_calibration ENERGY_CALIBRATION = {",
        *(_wrapped(f".{member}={value},") for member, value in members.items()),
        "};",
    ]
    return "\n".join(lines) + "\n"


def _gains(gains: Gains) -> str:
    return _braced(f".{name}={_literal(value)}" for name, value in gains._asdict().items())


def _braced(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def _literal(value: float) -> str:
    return np.format_float_positional(np.float32(value), trim="0") + "f"


def _wrapped(line: str) -> str:
    return textwrap.fill(line, 116, initial_indent="    ", subsequent_indent="        ", break_on_hyphens=False)
