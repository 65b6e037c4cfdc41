"""A speed table from its first header to its end, and the checks that it holds the speed of one vehicle."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from firmware_bridge.logs import clock
from firmware_bridge.logs.entries import Entries
from firmware_bridge.logs.findings import Tally
from firmware_bridge.logs.request import Request
from firmware_bridge.logs.stream import decoded_lines, first_lines, with_plain_line_ends
from firmware_bridge.logs.tables import columns, dates
from firmware_bridge.logs.tables.labels import Labels
from firmware_bridge.logs.tables.layout import Layout, layout_under
from firmware_bridge.logs.tables.section import NewHeaders, Section
from predictor.errors import InputError

_CHANCE_ROWS, _CHANCE_SHARE = 20, 0.05  # more odd rows than both are no accident
_DISAGREE_KMH = 10
_MOST_HELD_BYTES = 1 << 28  # while the order of day and month is open
_DATE_EXAMPLES = 500  # from each block
_FEWEST_LINES = 30  # by which a new header's rows are judged, if more are to come


class _Part(NamedTuple):
    text: bytes
    has_header: bool  # as its first line


class Table:
    def __init__(self, blocks: Iterator[bytes], layout: Layout, request: Request, tally: Tally) -> None:
        self._request, self._tally = request, tally
        self._order = dates.Order(request.options.date_order)
        self._labels: dict[str, Labels] = {}
        blocks = map(with_plain_line_ends, blocks)
        first = next(blocks).split(b"\n", layout.first_row)[-1]
        self._section = Section(layout, first, self._order, self._labels)
        self._blocks = chain(self._until_dates_are_settled(chain([first], blocks)), blocks)
        self.period_s, self.evident_date_order = self._section.times.period_s, self._order.evident
        self._column = f"column '{layout.header[layout.speed]}' ({layout.units[layout.speed]})"
        self._too_fast, self._has_speed = 0, False
        if layout.unstated_power:
            tally.remark(f"if column '{layout.unstated_power}' is the power, add --power-unit W or kW")

    def entries(self) -> Iterator[Entries]:
        """In the table's order, and as stamped."""
        for index, entries in enumerate(entries for entries in self._parsed() if entries.size):
            self._require_one_label_each()
            clock.require_running(entries.time_s, self._tally, index == 0 and not self._request.options.vehicle_column)
            _require_one_speed_at_a_time(entries)
            too_fast = ~self._request.thresholds.allows(entries.speed_kmh) & ~np.isnan(entries.speed_kmh)
            entries.speed_kmh[too_fast] = np.nan
            self._too_fast += int(np.count_nonzero(too_fast))
            self._has_speed = self._has_speed or not np.isnan(entries.speed_kmh).all()
            yield entries
        if self._too_fast > max(_CHANCE_ROWS, self._tally.examined * _CHANCE_SHARE):
            limit = f"{self._request.thresholds.max_speed_kmh:g} km/h"
            self._tally.remark(f"{self._too_fast:,} rows are over {limit} and give no speed; check the unit")
        if self._tally.damaged > max(3, self._tally.examined / 2):
            raise InputError(
                f"most rows cannot be read, such as {self._tally.first_damaged}; check the separator and the "
                "numbers, or name other columns with --time-column and --speed-column"
            )

    def by_vehicle(self) -> dict[str, Iterator[Entries]]:
        """This holds the whole table."""
        entries, layout = Entries.joined(self.entries()), self._section.layout
        assert layout.vehicle is not None
        order = entries.sender.argsort(kind="stable")
        numbers, vehicles = entries.sender[order], {}
        for label, number in self._labels[layout.header[layout.vehicle]].in_use().items():
            own = entries.take(order[numbers.searchsorted(number) : numbers.searchsorted(number, "right")])
            vehicles[label] = own._replace(sender=np.zeros(own.size, np.int32))
        if not vehicles:
            raise InputError(f"column '{layout.header[layout.vehicle]}' names no vehicle; check --vehicle-column")
        self._tally.skip("a row of no known vehicle", entries.size - sum(own.size for own in vehicles.values()))
        return {label: iter([own]) for label, own in vehicles.items()}

    def sources(self) -> dict[int, str]:
        return {0: self._column} if self._has_speed else {}

    def why_no_speed(self) -> str:
        return f"{self._column} holds no valid speed; check the unit, or name another with --speed-column"

    def _until_dates_are_settled(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Takes as many blocks as are needed to tell day from month, and hands them back."""
        held, column = [], self._section.times.date_column
        for text in blocks:
            held.append(text)
            if not dates.may_be_either_order(row[column] for row in self._section.examples(text)):
                break
            self._order.learn([row[column] for row in self._section.examples(text, _DATE_EXAMPLES)])
            if self._order.is_known or sum(map(len, held)) > _MOST_HELD_BYTES:
                break
        self._order.settle(seen_all=sum(map(len, held)) <= _MOST_HELD_BYTES)
        return (held.pop(0) for _ in range(len(held)))

    def _parsed(self) -> Iterator[Entries]:
        waiting = b""  # a new header with too few of its rows
        for text in self._whole_rows():
            parts, waiting = deque([_Part(waiting + text, has_header=bool(waiting))]), b""
            while parts:
                part = parts.popleft()
                goes_on_in_next_block = bool(text) and not parts
                if part.has_header and goes_on_in_next_block and part.text.count(b"\n") < _FEWEST_LINES:
                    waiting = part.text
                    break
                rows = self._below_header(part.text) if part.has_header else part.text
                try:
                    yield self._section.entries(rows, self._tally)
                except NewHeaders as headers:
                    parts.extendleft(reversed(_split(rows, headers.indices)))

    def _below_header(self, text: bytes) -> bytes:
        """Begins a new section, and gives its rows."""
        lines = decoded_lines(b"\n".join(first_lines(text)))
        if not any(lines[1:]):
            return text.partition(b"\n")[2]
        layout = layout_under(lines, self._section.layout.separator, self._request)
        rows = text.split(b"\n", layout.first_row)[-1]
        self._section = Section(layout, rows, self._order, self._labels)
        return rows

    def _whole_rows(self) -> Iterator[bytes]:
        """A last line with no line end is kept, unless it looks cut inside the speed. Only the last block is empty."""
        before = b""
        for text in filter(None, self._blocks):
            before = (before + text[-4000:])[-4000:]
            if not text.endswith(b"\n"):
                *earlier, last = decoded_lines(before)
                text += b"\0\n" if self._section.looks_cut(last, earlier[-20:]) else b"\n"
            yield text
        yield b""

    def _require_one_label_each(self) -> None:
        layout = self._section.layout
        for column in layout.labels:
            title = layout.header[column]
            if column == layout.vehicle or len(labels := list(self._labels[title].in_use())) < 2:
                continue
            which = f"column '{title}' has {columns.listed(labels[:3])}"
            if column in layout.signal_labels:
                raise InputError(f"its rows hold several signals ({which}); keep only the rows of the speed")
            raise InputError(f"it holds several vehicles ({which}); add --vehicle-column '{title}'")


def _split(text: bytes, header_lines: list[int]) -> list[_Part]:
    lines = text.splitlines(keepends=True)
    spans = pairwise([0, *header_lines, len(lines)])
    return [_Part(b"".join(lines[start:stop]), has_header=index > 0) for index, (start, stop) in enumerate(spans)]


def _require_one_speed_at_a_time(entries: Entries) -> None:
    """A fleet's export has a row for each bus and second, whatever it calls the column that tells them apart."""
    (shared,) = (entries.time_s[1:] == entries.time_s[:-1]).nonzero()
    same_vehicle = entries.sender[shared + 1] == entries.sender[shared]
    differ = np.abs(entries.speed_kmh[shared + 1] - entries.speed_kmh[shared]) > _DISAGREE_KMH
    if np.count_nonzero(same_vehicle & differ) > max(_CHANCE_ROWS, entries.size * _CHANCE_SHARE):
        raise InputError(
            "many rows have the same time and quite different speeds; name the column that tells each vehicle "
            "apart with --vehicle-column"
        )
