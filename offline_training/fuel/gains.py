"""The numbers that calibrate the energy manager. `deploy/ecu/energy_manager.h` has the same, in the same order."""

from typing import NamedTuple


class Gains(NamedTuple):
    """Four sums, each a constant and a weight for some inputs. The defaults are where tuning starts."""

    # The charge to aim for, as a share of the window. The gap is the aim less the charge, up to a limit.
    aim: float = 0.3
    aim_per_target: float = 0.0
    aim_per_speed2: float = -0.25
    aim_per_load_8s: float = 0.3
    aim_per_load_600s: float = 0.0
    aim_per_km: float = 0.0
    gap_limit: float = 0.6
    # What stored energy is worth, in units of the engine's best price.
    price: float = 1.02
    price_per_gap: float = 0.05
    price_per_gap3: float = 0.5
    price_per_shortage: float = 0.0
    # A stopped engine starts when running it gains more than this, in units of its fuel flow at its best.
    start: float = 0.8
    start_per_gap: float = -0.5
    start_per_shortage: float = 0.0
    start_per_speed2: float = 0.4
    start_per_load: float = -0.55
    start_per_load_60s: float = -0.9
    # A running engine stops when it gains less than this.
    stop: float = 0.05
    stop_per_gap: float = -0.4
    stop_per_shortage: float = 0.0
    stop_per_speed2: float = 0.0
    stop_per_load: float = -0.3
    stop_per_load_60s: float = -0.5
    stop_standing: float = -0.1


# A plug-in starts from other gains, which let its charge fall with the distance.
PLUG_IN = Gains(
    *(0.7, 0.0, -0.05, 0.05, -1.0, -0.03, 0.15),
    *(1.0, 0.25, 0.0, 0.1),
    *(0.6, -2.0, -0.45, 1.0, -0.7, 0.0),
    *(0.1, -1.1, -0.45, 0.0, -0.3, -0.3, -0.1),
)
# How far tuning first looks around each.
STEPS = Gains(
    *(0.06, 0.08, 0.05, 0.05, 0.15, 0.005, 0.05),
    *(0.015, 0.04, 0.12, 0.03),
    *(0.06, 0.15, 0.1, 0.07, 0.05, 0.15),
    *(0.03, 0.1, 0.07, 0.03, 0.04, 0.08, 0.03),
)
