"""Checks models on logs: classes, place and time, their breakdown, and whether a model is stale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from firmware_bridge.logs.findings import Findings
from firmware_bridge.parallel import parallel_map
from firmware_bridge.speed.source import InputOptions
from offline_training.evaluate.arrivals import Misses, misses_of
from offline_training.evaluate.breakdown import Part, ScoredShift, month_of, part_of, parts_by, parts_by_run
from offline_training.evaluate.evaluation import Evaluation, Tally, no_whole_trip, summed, tally_of
from offline_training.evaluate.figures import class_figures, part_figures
from offline_training.evaluate.replayed import replay
from offline_training.fit.provenance import overlap
from offline_training.shifts import Shift, Trip, read_shifts
from predictor.logbook import Driving
from predictor.model import Model
from predictor.thresholds import Thresholds


@dataclass(frozen=True, eq=False)
class Check:
    """How one model did on some logs."""

    model: Model
    shifts: list[ScoredShift]
    evaluation: Evaluation | None  # of the classes; None where a map leaves no whole trip
    overall: Part
    by_run: dict[str, Part]
    by_month: dict[str, Part]
    by_folder: dict[str, Part]
    overlap: str | None  # a warning, if the logs were trained on or may have been

    @property
    def km(self) -> float:
        return sum(shift.driving.km for shift in self.shifts)

    @property
    def stale(self) -> list[str]:
        """Each sign that the logs have left what the model was trained on, with what to do."""
        return [str(sign) for sign in self.overall.signs]

    def figures(self) -> dict[str, Any]:
        """Plain data, as `evaluate --json` prints it."""
        breakdown = {"by_run": self.by_run, "by_month": self.by_month, "by_folder": self.by_folder}
        return {
            **class_figures(self.evaluation),
            "overlaps_training_data": self.overlap is not None,
            "km": self.km,
            **part_figures(self.overall),
            **{key: {name: part_figures(part) for name, part in parts.items()} for key, parts in breakdown.items()},
        }


def check_logs(logs: Sequence[Path], models: Sequence[Model], options: InputOptions | None = None) -> list[Check]:
    """One check for each model. The logs are read once for all models with the same thresholds."""
    read: dict[Thresholds, list[Shift]] = {}
    for thresholds in dict.fromkeys(model.thresholds for model in models):
        read[thresholds] = read_shifts(logs, options or InputOptions(), thresholds, Findings())
    return [check_shifts(read[model.thresholds], model) for model in models]


def check_shifts(shifts: Sequence[Shift], model: Model) -> Check:
    results = zip(shifts, parallel_map(partial(_scored, model), shifts), strict=True)
    scored = [
        ScoredShift(replace(shift, trips=trips), month_of(shift), tally, misses, driving)
        for shift, (trips, tally, misses, driving) in results
    ]
    tallies = [shift.tally for shift in scored if shift.tally]
    # With a map, driving that makes no whole trip is itself a finding.
    if not (tallies or (scored and model.route_map)):
        raise no_whole_trip(model)
    return Check(
        model=model,
        shifts=scored,
        evaluation=summed(tallies) if tallies else None,
        overall=part_of(scored, model),
        by_run=parts_by_run(scored, model),
        by_month=parts_by(lambda each: each.month, scored, model),
        by_folder=parts_by(lambda each: each.shift.folder, scored, model),
        overlap=overlap([each.shift for each in scored if each.shift.trips], model.trained_on),
    )


def _scored(model: Model, shift: Shift) -> tuple[list[Trip], Tally | None, list[Misses], Driving]:
    """Without the samples, which a worker would have to copy back."""
    replayed = replay(shift, model)
    return replayed.shift.trips, tally_of(replayed, model), misses_of(replayed, model.thresholds), replayed.driving
