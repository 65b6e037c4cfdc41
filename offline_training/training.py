"""Training from start to end: logs in, a model and its score on held-out days out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

from firmware_bridge.logs.findings import Findings
from firmware_bridge.parallel import parallel_map
from firmware_bridge.speed_source import InputOptions
from offline_training.evaluation import Evaluation, evaluate
from offline_training.fitting import Fit, fit
from offline_training.settings import Settings
from offline_training.shifts import Shift, read_shifts
from offline_training.traces import Trace, trace_shifts
from predictor.errors import InputError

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
    import sklearn.cluster
    import sklearn.linear_model  # noqa: F401

    findings = Findings()
    shifts = read_shifts(paths, options, settings.thresholds, findings)
    traces = trace_shifts(shifts, settings.thresholds)
    jobs: list[Callable[[], Any]] = [partial(fit, traces, settings), partial(_held_out, traces, settings)]
    fitted, held_out = parallel_map(call, jobs)
    return Training(fitted, held_out, shifts, findings)


def _held_out(traces: dict[Shift, list[Trace]], settings: Settings) -> HeldOut:
    """Fits a second model without the latest days and scores it on them, as a deployed model faces later days."""
    by_day = all(shift.day for shift in traces) and len({shift.day for shift in traces}) > 1
    unit = {shift: shift.day.toordinal() if by_day and shift.day else index for index, shift in enumerate(traces)}
    units = sorted(set(unit.values()))
    if len(units) < 2:
        return HeldOut("all trips are from one shift")
    held = units[-max(1, round(_HELD_OUT * len(units))) :]
    try:
        model = fit({s: trace for s, trace in traces.items() if unit[s] < held[0]}, settings, min_per_class=3).model
        evaluation = evaluate([shift for shift in traces if unit[shift] >= held[0]], model)
    except InputError:
        return HeldOut("too few trips remain on one side when the last are held out")
    return HeldOut(f"the last {len(held)} of {len(units)} {'days' if by_day else 'shifts'}", evaluation)
