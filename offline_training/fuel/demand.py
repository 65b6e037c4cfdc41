"""The power that the bus asks for: as logged and checked, or else from its speed."""

import numpy as np

from offline_training.fuel.vehicle import MOST_POWER_KW, Body
from predictor.arrays import Floats
from predictor.errors import InputError

_GRAVITY_MPS2, _AIR_KG_PER_M3 = 9.81, 1.2
_MOST_SPIKES = 0.05  # as a share of the seconds; more is another unit
_PULLING_MPS2 = 0.3  # few slopes speed a bus up as fast
_LEAST_PULLING_S = 30
_LEAST_PULLING_KW = 1


def road_load_kw(speed_mps: Floats, body: Body) -> Floats:
    """On the flat, over the second up to each sample. It is NaN where either end of that has no speed."""
    before_mps = np.concatenate((speed_mps[:1], speed_mps[:-1]))
    mean_mps = (speed_mps + before_mps) / 2
    inertia_n = body.mass_kg * (speed_mps - before_mps)
    rolling_n = body.mass_kg * _GRAVITY_MPS2 * body.rolling_resistance
    drag_n = _AIR_KG_PER_M3 * body.drag_area_m2 * mean_mps**2 / 2
    wheels_kw = (inertia_n + rolling_n + drag_n) * mean_mps / 1000
    drive_kw = np.where(wheels_kw > 0, wheels_kw / body.drive_efficiency, wheels_kw * body.recovery_efficiency)
    return drive_kw + body.auxiliaries_kw


def plausible_kw(name: str, speed_mps: Floats, power_kw: Floats) -> Floats:
    """Refuses power that cannot be a bus's demand. A rare impossible value becomes a second without power."""
    spikes = np.abs(power_kw) > MOST_POWER_KW
    if spikes.sum() > _MOST_SPIKES * np.isfinite(power_kw).sum():
        raise InputError(
            f"{name}: its power is often near {np.median(np.abs(power_kw[spikes])):,.0f} kW, which no bus draws; "
            "if it is in W, correct the unit in its header, its DBC or --power-unit"
        )
    power_kw = np.where(spikes, np.nan, power_kw)
    pulling = (np.diff(speed_mps, prepend=np.nan) > _PULLING_MPS2) & np.isfinite(power_kw)
    if pulling.sum() < _LEAST_PULLING_S:
        return power_kw
    pulling_kw = power_kw[pulling].mean()
    if abs(pulling_kw) < _LEAST_PULLING_KW:
        raise InputError(
            f"{name}: its power is only {pulling_kw:.2g} kW while the bus speeds up; "
            "check that it is the bus's whole demand, and that kW were not read as W"
        )
    if pulling_kw < 0:
        raise InputError(
            f"{name}: its power is {pulling_kw:.0f} kW while the bus speeds up, so its sign is reversed; "
            "consumption must be positive, and --reverse-power turns the sign"
        )
    return power_kw
