"""Finished trips as rows with named columns, for `replay --trips` and the Python API."""

import csv
import io
from collections.abc import Iterable

from predictor.cutter import Segment
from predictor.statistics import STATISTICS, statistics
from predictor.trip_scores import TripResult

COLUMNS = ("file", "first_s", "last_s", "distance_m", "run", "whole", "trip_class", *STATISTICS)
HEADER = f"{','.join(COLUMNS)}\n".encode()
_FORMULA_STARTS = ("=", "+", "-", "@")

Cell = str | int | float | None


def trip_row(file: str, trip: Segment, trip_class: int) -> dict[str, Cell]:
    """The run is the one at whose terminal the trip ended, and None if it ended elsewhere or there is no map."""
    about = (file, trip.first_s, trip.last_s, trip.distance_m, trip.run or None, not trip.partial, trip_class)
    return dict(zip(COLUMNS, (*about, *statistics(trip.sums).tolist()), strict=True))


def csv_rows(file: str, results: Iterable[TripResult]) -> bytes:
    if file.startswith(_FORMULA_STARTS):
        file = f"./{file}"  # the same file, and text to a spreadsheet
    text = io.StringIO()
    rows = (trip_row(file, result.segment, result.true_class).values() for result in results)
    csv.writer(text, lineterminator="\n").writerows(map(_written, row) for row in rows)
    return text.getvalue().encode()


def _written(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return int(cell)
    return round(cell, 6) if isinstance(cell, float) else cell
