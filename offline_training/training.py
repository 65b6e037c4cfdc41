"""Training from start to end: logs in, a model and its score on held-out days out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from operator import call
from pathlib import Path
from typing import Any

from firmware_bridge.logs.findings import Findings
from firmware_bridge.parallel import parallel_map
from firmware_bridge.speed.source import InputOptions
from offline_training.evaluate.evaluation import Evaluation, evaluate
from offline_training.fit.clustering import MIN_PER_CLASS
from offline_training.fit.fitting import Fit, fit
from offline_training.fit.keeping import KeptRuns, keep_runs
from offline_training.fit.traces import Trace, trace_shifts
from offline_training.hold_out import hold_out
from offline_training.routes.mapping import Mapping, map_routes
from offline_training.settings import Settings
from offline_training.shifts import Shift, cut_shifts, read_samples, require_speed, whole_trips
from predictor.errors import InputError
from predictor.model import Model
from predictor.place.route_map import RouteMap
from predictor.sampler import Samples


@dataclass(frozen=True, eq=False)
class HeldOut:
    description: str  # what was held out, or why nothing could be
    evaluation: Evaluation | None = None


@dataclass(frozen=True, eq=False)
class Training:
    fit: Fit
    held_out: HeldOut
    shifts: list[Shift]
    findings: Findings
    why_no_map: str
    old: Model | None  # that was kept
    runs: KeptRuns


def train(paths: Sequence[Path], options: InputOptions, settings: Settings, scored: bool = True) -> Training:
    import_module("threadpoolctl")  # quick to load, so that a missing extra shows before the logs are read
    findings = Findings()
    return _training(read_samples(paths, options, settings.thresholds, findings), findings, settings, scored)


def learn_model(recordings: Sequence[Samples], settings: Settings) -> Model:
    """The model that `train` gives, without the trial on held-out days."""
    return _training(recordings, Findings(), settings, scored=False).fit.model


def _training(recordings: Sequence[Samples], findings: Findings, settings: Settings, scored: bool) -> Training:
    mapping, runs = _mapping(recordings, settings), KeptRuns()
    if settings.keep:
        mapping, runs = keep_runs(settings.keep, mapping)
    traces = trace_shifts(mapping.shifts, settings.thresholds)
    if scored:
        fitted, held_out = _fit_and_score(traces, settings, mapping.route_map)
    else:
        fitted, held_out = fit(traces, settings, mapping.route_map), HeldOut("no days were held out")
    fitted = replace(fitted, model=replace(fitted.model, charge_plan=runs.charge_plan))
    return Training(fitted, held_out, mapping.shifts, findings, mapping.why_no_map, settings.keep, runs)


def _fit_and_score(
    traces: dict[Shift, list[Trace]], settings: Settings, route_map: RouteMap | None
) -> tuple[Fit, HeldOut]:
    _load_scikit_learn()
    description, held = hold_out(list(traces))
    rest = {shift: trace for shift, trace in traces.items() if shift not in held}
    jobs: list[Callable[[], Any]] = [
        partial(fit, traces, settings, route_map),
        partial(_trial_model, rest, settings, route_map),
    ]
    fitted, trial = parallel_map(call, jobs)
    if held and not (trial and whole_trips(held)):
        description, held = "too few trips remain on one side when the last are held out", set()
    evaluation = evaluate([shift for shift in traces if shift in held], trial) if held else None
    return fitted, HeldOut(description, evaluation)


def _mapping(recordings: Sequence[Samples], settings: Settings) -> Mapping:
    shifts = cut_shifts(recordings, settings.thresholds)
    require_speed(shifts)
    if settings.no_map:
        return Mapping(shifts, why_no_map="--no-map was given")
    mapping = map_routes(shifts, settings.thresholds, MIN_PER_CLASS * settings.trip_classes)
    if settings.keep and settings.keep.route_map and not mapping.route_map:
        raise InputError(
            f"the kept model has a map, and these logs give none, as {mapping.why_no_map}; "
            "add logs, or give up the map with --no-map"
        )
    return mapping


def _load_scikit_learn() -> None:
    """It takes a second, so it is loaded once, for the workers that fit to inherit."""
    for name in ("sklearn.cluster", "sklearn.linear_model"):
        import_module(name)


def _trial_model(traces: dict[Shift, list[Trace]], settings: Settings, route_map: RouteMap | None) -> Model | None:
    try:
        return fit(traces, settings, route_map, min_per_class=3).model
    except InputError:
        return None
