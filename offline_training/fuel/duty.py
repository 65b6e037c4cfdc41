"""A shift as the simulator sees it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Duty:
    """One row for each second that has both speed and demand."""

    speed_mps: Floats
    demand_kw: Floats
    charger_kw: Floats  # on offer from the grid
    trip_class: Ints  # as published; NO_CLASS where an ECU falls back
    true_class: Ints  # that the trip under way, or the next, turns out to have
    run: Ints  # this and the distance are as in Places
    on_map_m: Floats

    def __len__(self) -> int:
        return len(self.demand_kw)

    @cached_property
    def net_kw(self) -> Floats:
        """What is left to the engine and the storage."""
        return (self.demand_kw - self.charger_kw).astype(np.float32)
