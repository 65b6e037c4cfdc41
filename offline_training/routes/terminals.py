"""Finds a loop's terminals in where the bus waited, and how long each cell usually takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offline_training.routes.alignment import Stretch
from predictor.arrays import Floats

_WAIT_S = 60  # longer than a stop or a red light usually takes
_LAYOVER_S, _LONG_LAYOVER_S = 120, 300
# The share of the passes that must wait, and their mean wait as a share of that at the best terminal.
_SECOND_TERMINAL, _FURTHER_TERMINAL = (1 / 3, 0.42), (2 / 3, 0.75)
_YARD_REACH_CELLS = 12  # waits within this of the commonest are in one yard
_YARD_MARGIN_CELLS = 2  # for the error of a place
_YARD_QUANTILES = (0.15, 0.5, 0.9)
_YARD_DEPTH_CELLS = 4
_LEAST_RUN_CELLS = 60
_STOP_S = 8  # a cell that takes longer holds a stop


class Yard(NamedTuple):
    """In cells of the loop. They rise in this order, and so may lie past either end of it."""

    first: int
    arrival: int
    end: int


def cell_times(stretches: Sequence[Stretch], cells: int) -> Floats:
    """Seconds (laps, cells) that each lap spent in each cell of the loop; NaN where it was not there.

    A row holds a stretch's next lap, from wherever on the loop it began.
    """
    rows = []
    for stretch in stretches:
        first, last = int(np.ceil(stretch.position[0])), int(stretch.position[-1])
        clock_s = np.concatenate(([0], stretch.drive.duration_s[stretch.rows].cumsum()))
        times_s = np.diff(np.interp(np.arange(first, last + 1), stretch.position, clock_s))
        padded = np.pad(times_s, (0, -len(times_s) % cells), constant_values=np.nan)
        rows.append(np.roll(padded.reshape(-1, cells), first, axis=1))
    return np.concatenate(rows)


def find_yards(times_s: Floats, most: int) -> list[Yard]:
    """In order along the loop. A loop on which the bus never lays over ends where it waits longest."""
    # A wait that lies on a cell's edge is shared between two.
    stood_s = np.where(times_s > _STOP_S, times_s, 0)
    stood_s = stood_s + np.roll(stood_s, 1, axis=1)
    cells, reach = times_s.shape[1], np.arange(-_YARD_REACH_CELLS, _YARD_REACH_CELLS + 1)
    merit = (stood_s.clip(max=_LONG_LAYOVER_S) ** 2).sum(axis=0) / np.isfinite(times_s).sum(axis=0).clip(min=1)
    yards: list[Yard] = []
    best_wait_s = 1.0
    while len(yards) < most and (merit.max() > 0 or not yards):
        centre = int(merit.argmax())
        passed = np.isfinite(times_s[:, centre])
        around_s = np.nan_to_num(times_s[passed].take(centre + reach, axis=1, mode="wrap"))
        longest_s = stood_s[passed].take(centre + reach, axis=1, mode="wrap").max(axis=1)
        wait_s = float(longest_s.clip(max=_LONG_LAYOVER_S).mean())
        best_wait_s = max(best_wait_s, wait_s)
        if yards and not _is_terminal(longest_s, wait_s / best_wait_s, rank=len(yards)):
            break
        yards.append(_yard(around_s, centre - _YARD_REACH_CELLS))
        merit[np.arange(centre - _LEAST_RUN_CELLS, centre + _LEAST_RUN_CELLS + 1) % cells] = -1
    return sorted(yards)


def _is_terminal(longest_s: Floats, share_of_best: float, rank: int) -> bool:
    """From each pass's longest wait. A timing point has waits too, so a third terminal must be plainly one."""
    usually, like_the_best = _SECOND_TERMINAL if rank == 1 else _FURTHER_TERMINAL
    lays_over = np.mean(longest_s > _LAYOVER_S) > usually
    waits = np.mean(longest_s > _WAIT_S) > usually and share_of_best > like_the_best
    return bool(lays_over or waits)


def _yard(around_s: Floats, offset: int) -> Yard:
    """From the times (passes, cells) around a terminal, whose first cell is `offset`."""
    _, waited = np.nonzero(around_s >= min(_WAIT_S, np.median(around_s.max(axis=1))))
    low, middle, high = np.quantile(waited, _YARD_QUANTILES).round().astype(int).tolist()
    # Farther back, a bus waits only if the yard is full, and a short stop is a red light.
    low = max(low, middle - _YARD_DEPTH_CELLS)
    first = max(low - _YARD_MARGIN_CELLS, 0)
    stopped = around_s[:, first : high + 1] > _STOP_S
    first_stops = stopped.argmax(axis=1)[stopped.any(axis=1)]
    arrival = first + round(first_stops.mean() + 0.5) if len(first_stops) else low
    return Yard(offset + first, offset + arrival, offset + high + 1 + _YARD_MARGIN_CELLS)
