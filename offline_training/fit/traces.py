"""The little that fitting needs of each trip's seconds. It does not depend on the model, so it is taken once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from firmware_bridge.parallel import parallel_map
from offline_training.shifts import Shift, Trip
from predictor.arrays import Floats, Ints
from predictor.familiarity import FAST_S
from predictor.fused.constants import PROFILE_CELL_M, PROFILE_CELLS
from predictor.statistics import KMH_PER_STEP, MPS_PER_STEP, Previous, Term, piece_sums, running_sums, second_terms
from predictor.thresholds import Thresholds

# Neighbouring seconds say nearly the same, so more than these teach nothing new.
_MOST_MOMENTS = 70_000
_LEAST_STEP_S = 5


@dataclass(frozen=True, eq=False)
class Trace:
    trip: Trip
    rows: Ints  # evenly spaced seconds since the trip's first
    sums: Ints  # (rows, len(Term)) of the trip so far
    opening: Ints  # the speed at every second within the patterns' profiles, and one more
    profile_kmh: Floats  # (PROFILE_CELLS,) NaN beyond the trip's end
    held_speed_kmh: float  # reached for FAST_S in all

    @property
    def distance_m(self) -> Floats:
        return self.sums[:, Term.SPEED] * MPS_PER_STEP


def trace_shifts(shifts: Sequence[Shift], thresholds: Thresholds) -> dict[Shift, list[Trace]]:
    step_s = max(_LEAST_STEP_S, sum(len(shift.samples.second) for shift in shifts) // _MOST_MOMENTS)
    return dict(zip(shifts, parallel_map(partial(_traces, thresholds, step_s), shifts), strict=True))


def trip_terms(shift: Shift, trip: Trip, thresholds: Thresholds) -> Ints:
    """(len(Term), seconds of the trip)"""
    rows = shift.rows(trip.segment)
    earlier = min(rows.start, 1)  # the first acceleration needs the second before
    terms, _ = second_terms(shift.samples.take(slice(rows.start - earlier, rows.stop)), thresholds, Previous())
    return terms[:, earlier:]


def _traces(thresholds: Thresholds, step_s: int, shift: Shift) -> list[Trace]:
    return [_trace(trip, trip_terms(shift, trip, thresholds), step_s) for trip in shift.trips]


def _trace(trip: Trip, terms: Ints, step_s: int) -> Trace:
    speed = terms[Term.SPEED]
    # Each trip starts at another phase, so that together they cover every second after departure.
    rows = np.arange(trip.segment.sums[Term.SPEED] % min(step_s, len(speed)), len(speed), step_s)
    sums = running_sums(piece_sums(terms[:, : rows[-1] + 1], [0, *(rows[:-1] + 1).tolist()]).T)
    cell = (speed.cumsum() * (MPS_PER_STEP / PROFILE_CELL_M)).astype(np.intp)
    opening = speed[: cell.searchsorted(PROFILE_CELLS) + 1].astype(np.int32)
    distance, squares = (
        np.bincount(cell[: len(opening)], weights, PROFILE_CELLS)[:PROFILE_CELLS]
        for weights in (opening, np.square(opening, dtype=np.float64))
    )
    profile_kmh = squares / np.where(distance, distance, np.nan) * KMH_PER_STEP
    held = np.sort(speed)[-FAST_S:][0]
    return Trace(trip, rows, sums, opening, profile_kmh, float(held * KMH_PER_STEP))
