"""Scores a model's classes on shifts, through the daemon's own core, beside the baselines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from firmware_bridge.parallel import parallel_map
from offline_training.evaluate.baselines import BASELINES, DEAF, baseline_classes
from offline_training.evaluate.replayed import Replayed, replay
from offline_training.evaluate.scores import EARLY_S, STAGES, Calibration, Score
from offline_training.shifts import Shift, whole_trips
from predictor.arrays import Floats, Ints
from predictor.errors import InputError
from predictor.estimator import NO_CLASS, Status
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

    @property
    def best_balanced_baseline(self) -> str:
        return max(BASELINES, key=lambda name: self.scores[name].balanced_accuracy)


class Tally(NamedTuple):
    """Of the whole trips of one shift."""

    seconds: Ints  # (predictors, ...) as in Score
    changes: Ints  # (predictors,)
    calibration: Floats
    unfamiliar_s: int
    all_changes: int
    right_s: Ints  # (trips,) by the fused method


def evaluate(shifts: Sequence[Shift], model: Model) -> Evaluation:
    """On the trips that the model itself sees in these shifts."""
    tallies = [each for each in parallel_map(partial(_replay_and_tally, model), shifts) if each]
    if not tallies:
        raise no_whole_trip(model)
    return summed(tallies)


def no_whole_trip(model: Model) -> InputError:
    return InputError(
        f"the logs hold no whole trip of {model.thresholds.min_trip_m:g} m or more to score; "
        "`tripcast replay` shows what they do hold"
    )


def summed(tallies: Sequence[Tally]) -> Evaluation:
    by_shift = np.array([tally.seconds for tally in tallies])  # (shifts, predictors, ...)
    changes = np.sum([tally.changes for tally in tallies], axis=0)
    trips, seconds = sum(len(tally.right_s) for tally in tallies), int(by_shift[:, 0].sum())
    return Evaluation(
        shifts=len(tallies),
        trips=trips,
        hours=seconds / 3600,
        scores={
            name: Score(by_shift[:, index], float(changes[index] / trips)) for index, name in enumerate(PREDICTORS)
        },
        calibration=Calibration(np.sum([tally.calibration for tally in tallies], axis=0)),
        unfamiliar_share=sum(tally.unfamiliar_s for tally in tallies) / seconds,
        all_changes_per_trip=sum(tally.all_changes for tally in tallies) / trips,
    )


def tally_of(replayed: Replayed, model: Model) -> Tally | None:
    """None if the shift has no whole trip."""
    shift, fused, status, probabilities = replayed.shift, replayed.trip_class, replayed.status, replayed.probabilities
    trips, classes = [trip.segment for trip in whole_trips([shift])], len(model.trips)
    if not trips:
        return None
    durations_s = np.array([trip.duration_s for trip in trips])
    # From here on, only the seconds within whole trips count.
    shift_rows = np.arange(len(fused))
    rows = np.concatenate([shift_rows[shift.rows(trip)] for trip in trips])
    age_s = np.concatenate([np.arange(duration_s) for duration_s in durations_s])
    trip_classes = model.trips.classify(model.trips.measure([trip.sums for trip in trips]))
    true_index = trip_classes.repeat(durations_s)

    published = {FUSED: fused[rows]}
    by_trip = list(baseline_classes(shift, model, probabilities))
    has_speed = status[rows] != Status.NO_SPEED
    for name in (DEAF, *BASELINES):
        class_index = np.concatenate([trip[name] for trip in by_trip])
        published[name] = np.where(has_speed, class_index + 1, NO_CLASS)

    shape = (STAGES, 2, classes, classes + 1)
    stage = age_s * STAGES // durations_s.repeat(durations_s)
    first_cell = np.ravel_multi_index((stage, age_s < EARLY_S, true_index, 0), shape)
    trip_starts = durations_s.cumsum()[:-1]
    seconds, changes = [], []
    for named in published.values():
        counts = np.bincount(first_cell + named, minlength=math.prod(shape))
        seconds.append(counts.reshape(shape))
        changes.append(sum(class_changes(in_trip) for in_trip in np.split(named, trip_starts)))
    return Tally(
        seconds=np.array(seconds, np.int32),
        changes=np.array(changes),
        calibration=Calibration.count(probabilities[:, rows], true_index),
        unfamiliar_s=int(np.count_nonzero(status[rows] == Status.UNFAMILIAR)),
        all_changes=class_changes(fused),
        right_s=np.add.reduceat(published[FUSED] == true_index + 1, [0, *trip_starts], dtype=np.int64),
    )


def _replay_and_tally(model: Model, shift: Shift) -> Tally | None:
    return tally_of(replay(shift, model), model)
