"""One log, recognised by its content, as blocks of entries in order of time."""

import codecs
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from firmware_bridge.logs import stream
from firmware_bridge.logs.can import blf, databases, text_formats
from firmware_bridge.logs.can.can_log import CanLog
from firmware_bridge.logs.can.text_log import text_batches
from firmware_bridge.logs.clock import Clock
from firmware_bridge.logs.entries import Entries
from firmware_bridge.logs.findings import NoLog, Tally, Unusable
from firmware_bridge.logs.request import Request
from firmware_bridge.logs.tables.layout import find_layout
from firmware_bridge.logs.tables.pace import each_second, oldest_first
from firmware_bridge.logs.tables.table import Table
from predictor.errors import InputError

_TABLE = "table"
_NOT_READ = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "it is UTF-16 text; save it as UTF-8",
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "it is a workbook or a zip archive; export it as CSV, or unpack it",
    (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc"): "only gzip is unpacked; unpack it first",
}


@dataclass
class LogFile:
    """What is known of a file, or of one vehicle's rows in it. It fills in as the blocks are read."""

    path: Path
    vehicle: str = ""
    format: str = ""
    sampled: bool = False  # it is tripcast's own output, whose rows are samples already
    date_order: str | None = None  # as its own dates show it
    first_s: float = math.nan
    last_s: float = math.nan  # as stamped; in the entries it is `spliced_s` later
    spliced_s: float = 0
    sources: dict[int, str] = field(default_factory=dict)  # each sender that has a valid speed
    why_no_speed: str = ""
    tally: Tally = field(default_factory=Tally)

    def __str__(self) -> str:
        return f"{self.path} (vehicle {self.vehicle})" if self.vehicle else str(self.path)

    def read(self, request: Request, progress: stream.Progress = stream.no_progress) -> Iterator[Entries]:
        with self._named_in_errors():
            log = self._open(request, progress)
            yield from self._timed(log, log.entries())

    def read_whole(self, request: Request) -> Iterator[tuple["LogFile", Iterator[Entries]]]:
        """Each vehicle's part of the file. Its blocks must be read before the next one's."""
        if not request.options.vehicle_column:
            yield self, self.read(request)
            return
        with self._named_in_errors():
            log = self._open(request, stream.no_progress)
            vehicles = log.by_vehicle() if isinstance(log, Table) else {"": log.entries()}
        for index, (vehicle, blocks) in enumerate(vehicles.items()):
            part = replace(self, vehicle=vehicle, tally=Tally() if index else self.tally)
            yield part, part._read_vehicle(log, blocks)

    def _read_vehicle(self, log: CanLog | Table, blocks: Iterator[Entries]) -> Iterator[Entries]:
        with self._named_in_errors():
            yield from self._timed(log, blocks)

    def _timed(self, log: CanLog | Table, blocks: Iterator[Entries]) -> Iterator[Entries]:
        clock = Clock(self.tally, log.period_s)
        if isinstance(log, Table) and not self.sampled:
            blocks = each_second(clock.forward(oldest_first(blocks)))
        else:
            blocks = clock.forward(blocks)
        for entries in blocks:
            if math.isnan(self.first_s):
                self.first_s = float(entries.time_s[0])
            self.last_s = float(entries.time_s[-1])
            yield entries
        self.last_s, self.spliced_s = self.last_s - clock.spliced_s, clock.spliced_s
        self.sources, self.why_no_speed = log.sources(), log.why_no_speed()

    def _open(self, request: Request, progress: stream.Progress) -> CanLog | Table:
        content = stream.chunks(self.path, self.tally, progress)
        head = next(content)
        content = chain([head.removeprefix(codecs.BOM_UTF8)], content)
        for signatures, remedy in _NOT_READ.items():
            if head.startswith(signatures):
                raise Unusable(remedy)
        if head.startswith(blf.SIGNATURE):
            self.format, batches = "BLF", blf.blf_batches(content, request.filters, self.tally)
        elif head.startswith(databases.MF4_SIGNATURES):
            self.format, batches = "MF4", databases.mf4_batches(content, request.filters)
        elif head.startswith(databases.SQLITE_SIGNATURE):
            self.format, batches = "SQLite", databases.sqlite_batches(content)
        else:
            return self._open_text(stream.line_blocks(content), len(head) < stream.LONGEST_LINE, request)
        return CanLog(batches, request, self.tally)

    def _open_text(self, blocks: Iterator[bytes], is_short: bool, request: Request) -> CanLog | Table:
        first = b"".join(blocks) if is_short else next(blocks, b"")
        lines, blocks = stream.first_lines(first), chain([first], blocks)
        if text_format := text_formats.recognise(lines):
            self.format = text_format.name
            batches = text_batches(blocks, text_format, request, self.tally)
            return CanLog(batches, request, self.tally, text_format.period_s)
        if layout := find_layout(stream.decoded_lines(b"\n".join(lines)), request):
            table = Table(blocks, layout, request, self.tally)
            self.format, self.sampled, self.date_order = _TABLE, layout.is_recording, table.evident_date_order
            return table
        if not first.strip(b"\0 \t\r\n"):
            raise NoLog("it is empty")
        raise NoLog(
            "it is neither a CAN log in a format that tripcast reads, nor a table with rows under a header "
            "such as time_s,speed_kmh; export it as one of those, such as a candump log, ASC or BLF"
        )

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self}: {error}") from error
