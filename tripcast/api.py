"""The public Python API. Import these names from `tripcast`."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from firmware_bridge import model_store
from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.recordings import BLOCK_S, Recording, read_recordings
from firmware_bridge.output.trip_table import Cell, trip_row
from firmware_bridge.parallel import parallel_map
from firmware_bridge.speed.source import InputOptions, PowerOptions
from predictor.arrays import Floats
from predictor.errors import InputError
from predictor.estimator import DEFAULT_METHOD, Closed, Estimates, Estimator, Method, Status
from predictor.model import Model
from predictor.place.places import Places
from predictor.sampler import Readings, Sampler, Samples
from tripcast.arguments import (
    INPUT_TYPES,
    AnyPath,
    Logs,
    file_errors,
    method_of,
    model_at,
    model_of,
    options_of,
    path_of,
    paths_of,
    speeds_of,
)

if TYPE_CHECKING:
    from offline_training.evaluate.checking import Check
    from offline_training.fuel.results import Calibration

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

_log = logging.getLogger(__name__)

_POWER_TYPES = {"power_column": str | None, "power_unit": str | None, "power_signal": str | None, "reverse_power": bool}
_TUNING_TYPES = {"generations": int, "seed": int}


def load_model(path: AnyPath) -> Model:
    """Reads and validates a model file. The name "example" stands for the one trained on Zurich's route 83."""
    return model_at("path", path)


def save_model(model: Model | AnyPath, path: AnyPath) -> None:
    """A failure leaves an existing file as it was."""
    with file_errors():
        model_store.save_model(model_of("model", model), path_of("path", path))


class Predictor:
    """Follows one vehicle through the same core as the daemon."""

    def __init__(self, model: Model | AnyPath, method: str = DEFAULT_METHOD) -> None:
        self._model, self._method, self._second = model_of("model", model), method_of(method), 0
        self._begin_shift()

    def feed(self, speed_kmh: ArrayLike) -> Estimates:
        """Takes the next speed or speeds, one a second, and gives an estimate for each. NaN or None is no reading."""
        speeds = speeds_of(speed_kmh)
        if len(speeds) <= BLOCK_S:
            return self._feed_block(speeds)
        # The core's working memory is several times that of its result, so a long drive goes through it in parts.
        return _joined([self._feed_block(speeds[start : start + BLOCK_S]) for start in range(0, len(speeds), BLOCK_S)])

    def finish(self) -> Estimates:
        """Closes the trip under way, and gives it and its last snippet with no seconds. More speeds begin a shift."""
        no_seconds = self.feed([])
        last_trips, last_snippets = self._estimator.finish()
        self._begin_shift()
        return replace(no_seconds, trips=last_trips, snippets=last_snippets)

    def _feed_block(self, speeds: Floats) -> Estimates:
        time_s = np.arange(self._second, self._second + len(speeds), dtype=np.float64)
        self._second += len(speeds)
        readings = Readings(time_s, speeds, np.zeros(len(speeds), np.int32))
        return self._estimator.feed(self._sampler.feed(readings, self._second - 1 if len(speeds) else None))

    def _begin_shift(self) -> None:
        self._sampler = Sampler(self._model.thresholds, whole_holes=True)
        self._estimator = Estimator(self._model, self._method)


def replay(log: Logs, model: Model | AnyPath, method: str = DEFAULT_METHOD, **options: Any) -> Iterator[Estimates]:
    """What the daemon would have published for logs or folders of them, in blocks of seconds.

    The options are the command line's input options, as in `speed_unit="m/s"`.
    """
    return _replayed(paths_of("log", log), _input_options(options), model_of("model", model), method_of(method))


def trips(logs: Logs, model: Model | AnyPath, **options: Any) -> list[dict[str, Cell]]:
    """A row for each trip, with its named statistics, as in `pandas.DataFrame(tripcast.trips("logs", "example"))`."""
    paths, inputs, loaded = paths_of("logs", logs), _input_options(options), model_of("model", model)
    with file_errors():
        recordings = [(recording.name, list(recording.blocks)) for recording in _recordings(paths, inputs, loaded)]
    return [row for rows in parallel_map(partial(_trip_rows, loaded), recordings) for row in rows]


def train(*logs: Logs, keep: Model | AnyPath | None = None, **options: Any) -> Model:
    """The model that `tripcast train` would write, with its options as keywords, as in `trip_classes=4`."""
    from offline_training import training
    from offline_training.cautions import cautions
    from offline_training.settings import OPTION_TYPES, settings_from

    paths = [path for each in logs for path in paths_of("logs", each)]
    inputs, given = options_of(options, INPUT_TYPES, OPTION_TYPES)
    settings = settings_from(given, None if keep is None else model_of("keep", keep))
    with file_errors():
        trained = training.train(paths, InputOptions(**inputs), settings, scored=False)
    for caution in cautions(trained):
        _log.warning("warning: %s", caution)
    return trained.fit.model


def evaluate(logs: Logs, model: Model | AnyPath, **options: Any) -> "Check":
    """Scores a model as `tripcast evaluate` does. The result has `figures()`, and `stale`."""
    from offline_training.evaluate.checking import check_logs

    with file_errors():
        (check,) = check_logs(paths_of("logs", logs), [model_of("model", model)], _input_options(options))
    if check.overlap:
        _log.warning("warning: %s", check.overlap)
    return check


def calibrate(
    logs: Logs, model: Model | AnyPath, vehicle: AnyPath, score_on: Logs | None = None, **options: Any
) -> "Calibration":
    """Tunes as `tripcast calibrate` does. The result has the `model` with its charge plan, and `figures()`."""
    from offline_training.fuel.vehicle import load_vehicle

    paths, scored = paths_of("logs", logs), [] if score_on is None else paths_of("score_on", score_on)
    speed, power, tuning = options_of(options, INPUT_TYPES, _POWER_TYPES, _TUNING_TYPES)
    power_options = PowerOptions(power.get("power_column"), power.get("power_unit"), power.get("power_signal"))
    with file_errors():
        loaded, bus = model_of("model", model), load_vehicle(path_of("vehicle", vehicle))

        # These take a second or two to load, which a mistake above need not wait for.
        from offline_training.fuel import calibration
        from offline_training.fuel.reading import Inputs

        inputs = Inputs(InputOptions(**speed), power_options, power.get("reverse_power", False))
        return calibration.calibrate(paths, loaded, bus, scored, inputs, **tuning)


def _input_options(options: dict[str, Any]) -> InputOptions:
    (given,) = options_of(options, INPUT_TYPES)
    return InputOptions(**given)


def _recordings(paths: list[Path], inputs: InputOptions, model: Model) -> Iterator[Recording]:
    return read_recordings(paths, inputs, model.thresholds, Findings())


def _replayed(paths: list[Path], inputs: InputOptions, model: Model, method: Method) -> Iterator[Estimates]:
    with file_errors():
        for recording in _recordings(paths, inputs, model):
            yield from _estimated(recording.blocks, Estimator(model, method))


def _estimated(blocks: Iterator[Samples], estimator: Estimator) -> Iterator[Estimates]:
    """The end of a recording closes its last trip, which belongs to the last block."""
    last = None
    for samples in blocks:
        if last is not None:
            yield last
        last = estimator.feed(samples)
    if last is not None:
        last_trips, last_snippets = estimator.finish()
        yield replace(last, trips=last.trips + last_trips, snippets=last.snippets + last_snippets)


def _joined(blocks: list[Estimates]) -> Estimates:
    places = [block.places for block in blocks if block.places]
    return Estimates(
        samples=Samples.joined([block.samples for block in blocks]),
        status=np.concatenate([block.status for block in blocks]),
        trip_class=np.concatenate([block.trip_class for block in blocks]),
        snippet_class=np.concatenate([block.snippet_class for block in blocks]),
        probabilities=np.concatenate([block.probabilities for block in blocks]),
        trips=[trip for block in blocks for trip in block.trips],
        snippets=[snippet for block in blocks for snippet in block.snippets],
        places=Places(*map(np.concatenate, zip(*places, strict=True))) if places else None,
    )


def _trip_rows(model: Model, recording: tuple[str, list[Samples]]) -> list[dict[str, Cell]]:
    name, blocks = recording
    estimator = Estimator(model, Method.PAPER)  # the quicker; a finished trip is the same by either
    return [trip_row(name, *trip) for estimates in _estimated(iter(blocks), estimator) for trip in estimates.trips]
