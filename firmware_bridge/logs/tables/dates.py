"""Dates and times as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import numpy as np

from firmware_bridge.logs import shapes
from firmware_bridge.logs.findings import Unusable
from predictor.arrays import Floats, Ints
from predictor.errors import InputError

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
_CLOCK = (
    r"(?P<hour>\d{1,3}):(?P<minute>\d\d)(?::(?P<time>\d\d)(?:[.,:](?P<fraction>\d{1,9}))?)?\s*(?:(?P<half>[ap])m)?"
    r"\s*(?:z|utc|[a-z]{2,3}t)?(?:(?P<zone_sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?[\s\x22]*$"
)
_PACKED_DATE = r"(?P<year>20\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)"
_YEAR, _DAY, _MONTH = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)", r"(?P<month>\d\d?)"
_NAME, _THEN = r"(?P<month_name>[^\s\d.,/-]{3,12})\.?", r"(?:[t_,;\s\x22]+)"
_EITHER_ORDER = re.compile(rf"[\s\x22]*{_DAY}[/-]{_MONTH}[/-]{_YEAR}{_THEN}{_CLOCK}".encode(), re.IGNORECASE)
_TWO_NUMBERS = re.compile(r"(\d\d?)[/-](\d\d?)[/-]\d\d")
_TIME_OF_DAY = re.compile(rf"[\s\x22]*(?:\d+ days?,? )?{_CLOCK}".encode(), re.IGNORECASE)
# As Unix time in any unit, these digits would be centuries away.
PACKED = re.compile(
    rf"[\s\x22]*{_PACKED_DATE}[t_ -]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<time>\d\d)"
    r"[.,]?(?P<fraction>\d{3}|(?<=[.,])\d{1,9})?z?[\s\x22]*$".encode(),
    re.IGNORECASE,
)
_PATTERNS = [
    *(
        re.compile(rf"[\s\x22]*(?:[a-z]{{3,9}},?\s+)??{date}{_THEN}{_CLOCK}".encode(), re.IGNORECASE)
        for date in (
            rf"(?P<year>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}",
            _PACKED_DATE,
            rf"{_DAY}\.{_MONTH}\.{_YEAR}",
            rf"{_DAY}\.?[\s-]{_NAME}[\s-]{_YEAR}",
            rf"{_NAME}\s{_DAY},?\s{_YEAR}",
        )
    ),
    _EITHER_ORDER,
    _TIME_OF_DAY,
    PACKED,
]
_MIDNIGHT = b" 00:00:00"


class AmbiguousDates(InputError):
    """Other files of the same logger may settle it."""


class Order:
    """Whether a table's dates such as 03/04/2024 have the day or the month first, and those dates read accordingly."""

    def __init__(self, given: str | None) -> None:
        self._given = given
        self.evident: str | None = None  # as the dates themselves show it
        self._seen: dict[tuple[int, int], str] = {}  # each date's first two numbers, with an example

    @property
    def is_known(self) -> bool:
        return bool(self.evident or self._given)

    def learn(self, cells: list[str]) -> None:
        """A number over 12 is a day."""
        for match in filter(None, map(_TWO_NUMBERS.match, cells)):
            self._seen.setdefault((int(match[1]), int(match[2])), match.string)
        day_first, month_first = (any(pair[place] > 12 for pair in self._seen) for place in (0, 1))
        if day_first != month_first:
            self.evident = DAY_FIRST if day_first else MONTH_FIRST

    def settle(self, seen_all: bool) -> None:
        """Failing all else, the day is the number that goes up by one, if the other never changes."""
        if self.is_known or (seen_all and all(first == second for first, second in self._seen)):
            return
        steps = {(abs(b[0] - a[0]), abs(b[1] - a[1])) for a, b in pairwise(self._seen)}
        if (1, 0) in steps and not any(second for _, second in steps):
            self.evident = DAY_FIRST
        elif (0, 1) in steps and not any(first for first, _ in steps):
            self.evident = MONTH_FIRST
        else:
            example = list(self._seen.values())[-1]
            raise AmbiguousDates(f"{example!r:.40} may be read two ways; add --date-order {DAY_FIRST} or {MONTH_FIRST}")

    def seconds(self, rows: shapes.Rows) -> Floats:
        """NaN where a row of characters is no time."""
        time_s = np.full(len(rows), np.nan)
        for members, alike, match in shapes.by_shape(rows, partial(_shape, rows)):
            swap = match.re is _EITHER_ORDER and (self.evident or self._given) == MONTH_FIRST
            time_s[members] = shapes.seconds(alike, match, swap_day_and_month=swap)
        return time_s

    def midnights(self, rows: shapes.Rows) -> Floats:
        """The same for dates without a time. They come in long runs, of which only the first is parsed."""
        cells = np.ascontiguousarray(rows).view(f"S{rows.shape[1]}").ravel()
        starts_a_run = np.concatenate(([True], cells[1:] != cells[:-1]))
        firsts = np.char.add(cells[starts_a_run], _MIDNIGHT)
        run_of_row: Ints = starts_a_run.cumsum() - 1
        return self.seconds(firsts.view(np.uint8).reshape(len(firsts), -1))[run_of_row]


def may_be_either_order(cells: Iterable[str]) -> bool:
    return any(map(_TWO_NUMBERS.match, cells))


def is_readable(cell: str) -> bool:
    return bool(_match(cell.encode()))


def is_time_of_day(cell: str) -> bool:
    return bool(_TIME_OF_DAY.match(cell.encode()))


def is_date(cell: str) -> bool:
    return bool(cell and _match(cell.encode() + _MIDNIGHT))


def require_readable(cells: list[str]) -> None:
    matches = list(filter(None, (_match(cell.encode()) for cell in cells)))
    if not matches:
        raise Unusable(f"cannot read {cells[0]!r:.40} as a time; write 2024-01-31 08:00:00, or see --time-column")
    if not any(match["time"] for match in matches):
        raise Unusable(f"times such as {cells[0]!r:.40} have no seconds; export them again as 2024-01-31 08:00:00")


def _match(cell: bytes) -> shapes.Match | None:
    return next(filter(None, (pattern.match(cell) for pattern in _PATTERNS)), None)


def _shape(rows: shapes.Rows, row: int) -> tuple[shapes.Match, int] | None:
    match = _match(rows[row].tobytes().rstrip(b"\0"))
    return (match, match.end() + 1) if match and match["time"] else None
