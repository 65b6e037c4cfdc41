"""Training from start to end: logs in, a model and its score on held-out days out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from operator import call
from pathlib import Path
from typing import Any

from firmware_bridge.logs.findings import Findings
from firmware_bridge.parallel import parallel_map
from firmware_bridge.speed.source import InputOptions
from offline_training.evaluate.evaluation import Evaluation, evaluate
from offline_training.fit.fitting import Fit, fit
from offline_training.fit.traces import Trace, trace_shifts
from offline_training.settings import Settings
from offline_training.shifts import Shift, read_samples, require_speed, whole_trips
from predictor.errors import InputError
from predictor.model import Model

_HELD_OUT = 0.2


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


def train(paths: Sequence[Path], options: InputOptions, settings: Settings) -> Training:
    import_module("threadpoolctl")  # quick to load, so that a missing extra shows before the logs are read
    findings = Findings()
    recordings = read_samples(paths, options, settings.thresholds, findings)
    traces = trace_shifts(recordings, settings.thresholds)
    shifts = list(traces)
    require_speed(shifts)
    _load_scikit_learn()
    description, held = _hold_out(shifts)
    rest = {shift: trace for shift, trace in traces.items() if shift not in held}
    jobs: list[Callable[[], Any]] = [partial(fit, traces, settings), partial(_trial_model, rest, settings)]
    fitted, trial = parallel_map(call, jobs)
    if held and not (trial and whole_trips(held)):
        description, held = "too few trips remain on one side when the last are held out", set()
    evaluation = evaluate([shift for shift in shifts if shift in held], trial) if held else None
    return Training(fitted, HeldOut(description, evaluation), shifts, findings)


def _load_scikit_learn() -> None:
    """It takes a second, so it is loaded once, for the workers that fit to inherit."""
    for name in ("sklearn.cluster", "sklearn.linear_model"):
        import_module(name)


def _hold_out(shifts: list[Shift]) -> tuple[str, set[Shift]]:
    """The latest days, since a deployed model faces later ones."""
    days = [shift.day.toordinal() for shift in shifts if shift.day]
    by_day = len(days) == len(shifts) and len(set(days)) > 1
    units = days if by_day else list(range(len(shifts)))
    distinct = sorted(set(units))
    if len(distinct) < 2:
        return "all trips are from one shift", set()
    last = distinct[-max(1, round(_HELD_OUT * len(distinct))) :]
    held = {shift for shift, unit in zip(shifts, units, strict=True) if unit >= last[0]}
    return f"the last {len(last)} of {len(distinct)} {'days' if by_day else 'shifts'}", held


def _trial_model(traces: dict[Shift, list[Trace]], settings: Settings) -> Model | None:
    try:
        return fit(traces, settings, min_per_class=3).model
    except InputError:
        return None
