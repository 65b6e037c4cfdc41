"""What is published about the place."""

from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints

NO_RUN = 0


class Places(NamedTuple):
    """One row a second. Unless the bus is located, the run is NO_RUN and the rest is NaN."""

    run: Ints  # from 1; in a layover, the next
    to_terminal_m: Floats  # by this bus's odometer
    to_terminal_s: Floats
    charge_target: Floats  # in percent of the usable window; NaN in a model without a plan
    on_map_m: Floats  # the same distance by the map, which is alike for all buses; the charge plan goes by this

    @classmethod
    def nowhere(cls, seconds: int) -> "Places":
        return cls(np.full(seconds, NO_RUN, np.int8), *np.full((4, seconds), np.nan))
