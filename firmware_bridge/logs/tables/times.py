"""A table's time column: seconds, or dates as people and spreadsheets write them."""

import re
from functools import partial

import numpy as np

from firmware_bridge.logs import shapes
from predictor.arrays import Floats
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
_SPREADSHEET_DAYS = (30_000, 70_000)  # 1982 to 2091, counted from 1899


class AmbiguousDates(InputError):
    """Other files of the same logger may settle it."""


class DateTimes:
    def __init__(self, examples: list[str], order: str | None) -> None:
        """`examples` are cells from the table's beginning."""
        matches = list(filter(None, (_match(cell.encode()) for cell in examples)))
        if not matches:
            raise InputError(
                f"cannot read {examples[0]!r:.40} as a time; write 2024-01-31 08:00:00, or see --time-column"
            )
        if not any(match["time"] for match in matches):
            raise InputError(
                f"times such as {examples[0]!r:.40} have no seconds; export them again as 2024-01-31 08:00:00"
            )
        self.period_s = 86400 if matches[0].re is _TIME_OF_DAY else 0
        pairs = list(dict.fromkeys((int(m["day"]), int(m["month"])) for m in matches if m.re is _EITHER_ORDER))
        self.evident_order = _evident_order(pairs)
        self._order = self.evident_order or order
        if self._order is None and any(first != second for first, second in pairs):
            raise AmbiguousDates(
                f"{examples[0]!r:.40} may be read two ways; add --date-order {DAY_FIRST} or {MONTH_FIRST}"
            )

    def __call__(self, rows: shapes.Rows) -> Floats:
        """NaN where a row of characters is no time."""
        time_s = np.full(len(rows), np.nan)
        for members, alike, match in shapes.by_shape(rows, partial(_shape, rows)):
            swap = match.re is _EITHER_ORDER and self._order == MONTH_FIRST
            time_s[members] = shapes.seconds(alike, match, swap_day_and_month=swap)
        return time_s


def scale_and_start(examples: Floats, seconds_per_unit: float | None) -> tuple[float, float]:
    """What turns numbers into seconds. Without a unit they are seconds, unless their size rules that out."""
    examples = examples[np.isfinite(examples)]
    if seconds_per_unit or not len(examples):
        return seconds_per_unit or 1, 0
    typical, steps = np.sort(examples)[len(examples) // 2], np.sort(np.abs(np.diff(examples[:100])))
    if _SPREADSHEET_DAYS[0] < typical < _SPREADSHEET_DAYS[1] and len(steps) and 0 < steps[len(steps) // 2] < 2e-4:
        return 86400, -86400 * shapes.DAYS_FROM_1899_TO_1970
    return next((1 / 1000**power for power in (3, 2, 1) if typical > 1e8 * 1000**power), 1), 0


def _match(cell: bytes) -> shapes.Match | None:
    return next(filter(None, (pattern.match(cell) for pattern in _PATTERNS)), None)


def _shape(rows: shapes.Rows, row: int) -> tuple[shapes.Match, int] | None:
    match = _match(rows[row].tobytes().rstrip(b"\0"))
    return (match, match.end() + 1) if match and match["time"] else None


def _evident_order(pairs: list[tuple[int, int]]) -> str | None:
    """A number over 12 is a day, and so is the one that goes up by one at midnight."""
    days_first, days_second = (max(column) > 12 for column in zip((0, 0), *pairs, strict=True))
    if days_first != days_second:
        return DAY_FIRST if days_first else MONTH_FIRST
    step = (pairs[1][0] - pairs[0][0], pairs[1][1] - pairs[0][1]) if len(pairs) > 1 else None
    return {(1, 0): DAY_FIRST, (0, 1): MONTH_FIRST, None: None}.get(step)
