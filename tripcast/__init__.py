"""Tells a hybrid bus's energy manager where it is, what kind of trip it is on, and what charge to aim for.

>>> import tripcast
>>> predictor = tripcast.Predictor(tripcast.load_model("example"))
>>> predictor.feed([0, 8, 20]).trip_class.shape
(3,)
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tripcast.api import (
        Closed,
        Estimates,
        InputError,
        Model,
        Places,
        Predictor,
        Status,
        calibrate,
        evaluate,
        load_model,
        replay,
        save_model,
        train,
        trips,
    )

__all__ = [
    "Closed",
    "Estimates",
    "InputError",
    "Model",
    "Places",
    "Predictor",
    "Status",
    "calibrate",
    "evaluate",
    "load_model",
    "replay",
    "save_model",
    "train",
    "trips",
]


if not TYPE_CHECKING:

    def __getattr__(name):
        """The API loads on first use, so that the command line starts without numpy."""
        if name not in __all__:
            raise AttributeError(f"module 'tripcast' has no attribute '{name}'")
        return getattr(importlib.import_module("tripcast.api"), name)
