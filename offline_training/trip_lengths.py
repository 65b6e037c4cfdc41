"""What trip lengths say about the trip limit: on a fixed route, missed terminals show as multiples of a run."""

from collections.abc import Sequence

import numpy as np

from offline_training.shifts import Shift, whole_trips
from predictor.arrays import Floats
from predictor.thresholds import Thresholds

_SAME_LENGTH = 1.05
# Longer than this many usual runs, a trip has passed a terminal; shorter than this share, it is a fragment.
_MERGED, _FRAGMENT = 1.6, 0.7
_SHORTEST_TRIP = 0.5  # of the usual run, so that a shorter way back still counts
_WORTH_SAYING = 0.1  # of the distance


def usual_lengths(lengths_m: Floats, most: int = 4) -> list[tuple[float, int]]:
    """The commonest lengths by distance driven, as (metres, trips within 5 % of it)."""
    left = np.sort(lengths_m)
    found: list[tuple[float, int]] = []
    while len(left) and len(found) < most:
        starts, stops = (
            left.searchsorted(left / _SAME_LENGTH),
            left.searchsorted(left * _SAME_LENGTH, "right"),
        )
        best = np.argmax((stops - starts) * left)
        found.append((float(np.median(left[starts[best] : stops[best]])), int(stops[best] - starts[best])))
        left = np.delete(left, slice(starts[best], stops[best]))
    return found


def layover_advice(shifts: Sequence[Shift], thresholds: Thresholds) -> str | None:
    """Suggests a shorter trip limit if that would turn merged runs into single ones."""
    trips = [trip.snippets for trip in whole_trips(shifts) if trip.snippets]
    if not trips:
        return None
    distance_m = np.array([snippet.distance_m for trip in trips for snippet in trip])
    idle_before_s = np.array(
        [s.first_s - trip[i - 1].last_s - 1 if i else np.inf for trip in trips for i, s in enumerate(trip)]
    )

    def lengths_m(limit_s: int) -> Floats:
        return np.add.reduceat(distance_m, np.flatnonzero(idle_before_s > limit_s))

    def regularity(limit_s: int) -> float:
        """The share of the distance in trips of about the usual length."""
        lengths = lengths_m(limit_s)
        relative = lengths / usual_lengths(lengths, 1)[0][0]
        return float(lengths[(relative > _FRAGMENT) & (relative < _MERGED)].sum() / lengths.sum())

    now = lengths_m(thresholds.trip_idle_s)
    best: tuple[float, int, float, float] | None = None
    for limit_s in range(thresholds.trip_idle_s // 10 * 10, thresholds.snippet_idle_s, -10):
        lengths = lengths_m(limit_s)
        run_m, runs = usual_lengths(lengths, 1)[0]
        merged = float(now[now > _MERGED * run_m].sum() / now.sum())
        # Terminals give runs of one length; traffic lights give pieces of any length.
        if merged >= _WORTH_SAYING and runs >= 4 and runs * run_m >= 0.3 * lengths.sum():
            best = max(best or (0, 0, 0, 0), (round(regularity(limit_s), 2), limit_s, run_m, merged))
    if best is None:
        return None
    _, limit_s, run_m, merged = best
    lengths = lengths_m(limit_s)
    still_merged = lengths[lengths > _MERGED * run_m].sum() / lengths.sum()
    if still_merged > merged - _WORTH_SAYING / 2:
        return None
    # The shorter limit also cuts at long stops on the way. The pieces would make a class of their own.
    shortest_m = round(_SHORTEST_TRIP * run_m, -2)
    ignoring = f" --min-trip-m {shortest_m:.0f}" if shortest_m > thresholds.min_trip_m else ""
    return (
        f"Terminals are being missed: {merged:.0%} of the distance is in trips that join runs of about "
        f"{run_m / 1000:.1f} km, as layovers of {thresholds.trip_idle_s} s or less do not end a trip. "
        f"With --trip-idle-s {limit_s}{ignoring} it would be {still_merged:.0%}."
    )
