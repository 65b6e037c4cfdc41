"""The public Python API. Import these names from `tripcast`."""

from collections.abc import Iterator
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.recordings import read_recordings
from firmware_bridge.model_store import load_model, save_model
from firmware_bridge.speed.source import InputOptions
from predictor.errors import InputError
from predictor.estimator import DEFAULT_METHOD, Estimates, Estimator, Method, Status
from predictor.model import Model
from predictor.sampler import Readings, Sampler
from predictor.thresholds import Thresholds

__all__ = ["Estimates", "InputError", "Model", "Predictor", "Status", "load_model", "replay", "save_model", "train"]


class Predictor:
    """Follows one vehicle through the same core as the daemon."""

    def __init__(self, model: Model, method: str = DEFAULT_METHOD) -> None:
        self._sampler = Sampler(model.thresholds, whole_holes=True)
        self._estimator, self._second = Estimator(model, Method(method)), 0

    def feed(self, speed_kmh: ArrayLike) -> Estimates:
        """Takes the next speed or speeds, one a second, and gives an estimate for each. NaN or None is no reading."""
        speeds = np.asarray(speed_kmh, dtype=np.float64).ravel()
        time_s = np.arange(self._second, self._second + len(speeds), dtype=np.float64)
        self._second += len(speeds)
        readings = Readings(time_s, speeds, np.zeros(len(speeds), np.int32))
        return self._estimator.feed(self._sampler.feed(readings, self._second - 1 if len(speeds) else None))


def replay(log: str | PathLike[str], model: Model, method: str = DEFAULT_METHOD, **options: Any) -> Iterator[Estimates]:
    """What the daemon would have published for a log or a folder of them, in blocks of seconds.

    The options are the command line's input options, as in `speed_unit="m/s"`.
    """
    for recording in read_recordings([Path(log)], InputOptions(**options), model.thresholds, Findings()):
        estimator = Estimator(model, Method(method))
        # The end of a recording closes its last trip, which belongs to the last block.
        last = None
        for samples in recording.blocks:
            if last is not None:
                yield last
            last = estimator.feed(samples)
        if last is not None:
            trips, snippets = estimator.finish()
            last.trips.extend(trips)
            last.snippets.extend(snippets)
            yield last


def train(*logs: str | PathLike[str], **options: Any) -> Model:
    """The model that `tripcast train` would write, with its options as keywords, as in `trip_classes=4`."""
    from offline_training.settings import Settings
    from offline_training.shifts import read_samples
    from offline_training.training import learn_model

    inputs, limits = (
        {f.name: options.pop(f.name) for f in fields(kind) if f.name in options} for kind in (InputOptions, Thresholds)
    )
    settings = Settings(thresholds=Thresholds(**limits), **options)
    recordings = read_samples(list(map(Path, logs)), InputOptions(**inputs), settings.thresholds, Findings())
    return learn_model(recordings, settings)
