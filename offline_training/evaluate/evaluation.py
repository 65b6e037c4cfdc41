"""Scores a model on shifts, through the daemon's own core, beside the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from firmware_bridge.parallel import parallel_map
from offline_training.evaluate.baselines import BASELINES, DEAF, baseline_classes
from offline_training.evaluate.scores import EARLY_S, STAGES, Calibration, Score
from offline_training.shifts import Shift, in_blocks, whole_trips
from predictor.arrays import Floats, Ints
from predictor.errors import InputError
from predictor.estimator import Estimator, Method, Status
from predictor.model import Model
from predictor.trip_scores import class_changes

FUSED = "fused"
PREDICTORS = {FUSED: "fused", DEAF: "fused, without snippets", **BASELINES}


@dataclass(frozen=True, eq=False)
class Evaluation:
    shifts: int
    trips: int
    hours: float  # within trips
    scores: dict[str, Score]  # by the keys of PREDICTORS
    calibration: Calibration  # this and the rest are of the fused method
    unfamiliar_share: float
    all_changes_per_trip: float  # those at terminals included

    @property
    def best_baseline(self) -> str:
        return max(BASELINES, key=lambda name: self.scores[name].accuracy)


class _Tally(NamedTuple):
    seconds: Ints  # (predictors, ...) as in Score
    changes: Ints  # (predictors,)
    calibration: Floats
    unfamiliar_s: int
    all_changes: int


def evaluate(shifts: Sequence[Shift], model: Model) -> Evaluation:
    shifts = [shift for shift in shifts if whole_trips([shift])]
    if not shifts:
        raise InputError(
            f"the logs hold no whole trip of {model.thresholds.min_trip_m:g} m or more to score; "
            "`tripcast replay` shows what they do hold"
        )
    tallies = _Tally(*map(np.array, zip(*parallel_map(partial(_tally, model), shifts), strict=True)))  # type: ignore[arg-type]
    trips, seconds = len(whole_trips(shifts)), int(tallies.seconds[:, 0].sum())
    return Evaluation(
        shifts=len(shifts),
        trips=trips,
        hours=seconds / 3600,
        scores={
            name: Score(tallies.seconds[:, index], float(tallies.changes[:, index].sum() / trips))
            for index, name in enumerate(PREDICTORS)
        },
        calibration=Calibration(tallies.calibration.sum(axis=0)),
        unfamiliar_share=float(np.sum(tallies.unfamiliar_s) / seconds),
        all_changes_per_trip=float(np.sum(tallies.all_changes) / trips),
    )


def _tally(model: Model, shift: Shift) -> _Tally:
    fused, status, probabilities = _published(shift, model)
    trips, classes = [trip.segment for trip in whole_trips([shift])], len(model.trips)
    durations_s = np.array([trip.duration_s for trip in trips])
    rows = np.r_[tuple(shift.rows(trip) for trip in trips)]
    age_s = np.r_[tuple(slice(duration_s) for duration_s in durations_s)]
    true_index = model.trips.classify(model.trips.measure([trip.sums for trip in trips])).repeat(durations_s)

    published = {FUSED: fused[rows]}
    by_trip, has_speed = list(baseline_classes(shift, model, probabilities)), status[rows] != Status.NO_SPEED
    for name in (DEAF, *BASELINES):
        published[name] = (np.concatenate([trip[name] for trip in by_trip]) + 1) * has_speed

    shape = (STAGES, 2, classes, classes + 1)
    stage = age_s * STAGES // durations_s.repeat(durations_s)
    cell = np.ravel_multi_index((stage, age_s < EARLY_S, true_index, 0), shape)
    starts = durations_s.cumsum()[:-1]
    return _Tally(
        np.array(
            [np.bincount(cell + p, minlength=np.prod(shape)).reshape(shape) for p in published.values()], np.int32
        ),
        np.array([sum(map(class_changes, np.split(p, starts))) for p in published.values()]),
        Calibration.count(probabilities[:, rows], true_index),
        int(np.count_nonzero(status[rows] == Status.UNFAMILIAR)),
        class_changes(fused),
    )


def _published(shift: Shift, model: Model) -> tuple[Ints, Ints, Floats]:
    """The class, the status and the probabilities (classes, rows) of the fused method."""
    estimator = Estimator(model, Method.FUSED)
    parts = [(e.trip_class, e.status, e.probabilities.T) for e in map(estimator.feed, in_blocks(shift.samples))]
    trip_class, status, probabilities = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
    return trip_class, status, probabilities
