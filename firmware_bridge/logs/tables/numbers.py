"""Numbers as tables hold them: with decimal commas, marks between thousands, quotes or a unit."""

import math
import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from firmware_bridge.logs import shapes
from firmware_bridge.logs.tables.cells import EMPTY
from predictor.arrays import Floats

MISSING = ("", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none")
ANY_NUMBER = re.compile(r"([-+]?[\d.,\s']*\d[.,]?(?:[eE][-+]?\d+)?)\s*([^\d\s:/-]\D*)?")  # and its unit
_PLAIN_NUMBER = re.compile(
    rb' *"?(?:(?P<number>(?P<minus>-?)(?P<whole>\d{1,20})(?:(?P<mark>[.,])(?P<fraction>\d{0,20}))?'
    rb'(?P<power>e[-+]?\d\d?)?)|%s)"? *' % "|".join(MISSING).encode(),
    re.IGNORECASE,
)


def plain_numbers(rows: shapes.Rows, thousands: str = "") -> Floats:
    """Many cells at once. NaN is one that needs the closer look of `any_number`."""

    def shape(row: int) -> tuple[shapes.Match, int] | None:
        match = _PLAIN_NUMBER.fullmatch(rows[row].tobytes())
        return (match, rows.shape[1]) if match and match["mark"] != thousands.encode() else None

    values = np.full(len(rows), np.nan)
    for members, alike, match in shapes.by_shape(rows, shape):
        if not match["number"]:
            values[members] = EMPTY
        elif match["power"]:  # multiplying by it would round a second time, and may cross a whole second
            text = alike[:, slice(*match.span("number"))].tobytes().replace(b",", b".")
            values[members] = np.frombuffer(text, f"S{len(match['number'])}").astype(np.float64)
        else:
            values[members] = shapes.decimal(alike, match, "whole") * (-1 if match["minus"] else 1)
    return values


def any_number(cell: str, is_unit: Callable[[str], bool]) -> float:
    """NaN if it is none, or has another unit."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        match = ANY_NUMBER.fullmatch(cell)
    if match and (not match[2] or is_unit(match[2])):
        with suppress(ValueError):
            return float(re.sub(r"[\s'](?=\d{3})", "", match[1]).replace(",", "."))
    return math.nan


def thousands_mark(cells: list[str], other_cells: list[str]) -> str:
    """In "1,000" the comma may part thousands or decimals. The rest of the table tells. Empty if there is no mark."""
    for mark, other in (",.", ".,"):
        marked = [cell for cell in cells if mark in cell]
        grouped = all(re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?", cell) for cell in marked)
        if not (marked and grouped):
            continue
        mark_is_decimal = any(mark in cell for cell in other_cells)
        other_is_decimal = any(other in cell for cell in other_cells + marked) and not mark_is_decimal
        passes_1000 = any(re.fullmatch(r"9\d\d", cell) for cell in cells) and any(f"{mark}0" in cell for cell in marked)
        if other_is_decimal or passes_1000 or marked[0].count(mark) > 1:
            return mark
    return ""
