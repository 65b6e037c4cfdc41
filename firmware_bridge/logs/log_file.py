"""One log, recognised by its content, as blocks of readings."""

import codecs
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from firmware_bridge.logs import stream
from firmware_bridge.logs.can import blf, databases, text_formats
from firmware_bridge.logs.can.frame_speeds import FrameSpeeds
from firmware_bridge.logs.can.text_log import text_readings
from firmware_bridge.logs.clock import Clock
from firmware_bridge.logs.findings import Tally, Unusable
from firmware_bridge.logs.tables.layout import RECORDING_HEADER, find_layout
from firmware_bridge.logs.tables.rows import Table, decoded_lines, with_plain_line_ends
from firmware_bridge.speed.source import InputOptions, SpeedDecoder
from predictor.errors import InputError
from predictor.sampler import Readings
from predictor.thresholds import Thresholds

_HEAD_LINES = 300
_NOT_READ = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "it is UTF-16 text; save it as UTF-8",
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "it is a workbook or a zip archive; export it as CSV, or unpack it",
    (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc"): "only gzip is unpacked; unpack it first",
}


@dataclass
class LogFile:
    """What is known of a file. It fills in while `read` runs."""

    path: Path
    format: str = ""
    sampled: bool = False  # it is tripcast's own output, whose rows are samples already
    date_order: str | None = None  # as its own dates show it
    first_s: float = math.nan
    last_s: float = math.nan  # as stamped; in the readings it is `spliced_s` later
    spliced_s: float = 0
    sources: dict[int, str] = field(default_factory=dict)  # each sender that has a valid speed
    why_no_speed: str = ""
    tally: Tally = field(default_factory=Tally)

    def read(
        self,
        options: InputOptions,
        decoder: SpeedDecoder,
        thresholds: Thresholds,
        progress: Callable[[int], object] = int,
    ) -> Iterator[Readings]:
        try:
            clock, blocks = self._open(stream.chunks(self.path, self.tally, progress), options, decoder, thresholds)
            for block in chain(blocks, [None]):
                readings = clock.in_order(block or Readings.from_rows([]), last=block is None)
                if len(readings.time_s):
                    self.first_s = float(np.fmin(self.first_s, readings.time_s[0]))
                    self.last_s, self.spliced_s = float(readings.time_s[-1] - clock.offset_s), clock.offset_s
                    yield readings
        except InputError as error:
            raise type(error)(f"{self.path}: {error}") from error
        if clock.steps_back:
            times = f"{clock.steps_back:,} times" if clock.steps_back > 1 else "once"
            self.tally.remarks.append(f"its clock steps back {times}, and {clock.offset_s:,.0f} s were spliced out")

    def _open(
        self, content: Iterator[bytes], options: InputOptions, decoder: SpeedDecoder, thresholds: Thresholds
    ) -> tuple[Clock, Iterator[Readings]]:
        head = next(content)
        content, clock = chain([head.removeprefix(codecs.BOM_UTF8)], content), Clock(self.tally)
        speeds = FrameSpeeds(decoder, options.log_channel, thresholds.max_speed_kmh, clock, self.tally)
        if head.startswith(blf.SIGNATURE):
            self.format, batches = "BLF", blf.blf_batches(content, decoder.filters, self.tally)
        elif head.startswith(databases.MF4_SIGNATURES):
            self.format, batches = "MF4", databases.mf4_batches(content, decoder.filters)
        elif head.startswith(databases.SQLITE_SIGNATURE):
            self.format, batches = "SQLite", databases.sqlite_batches(content)
        else:
            for signatures, remedy in _NOT_READ.items():
                if head.startswith(signatures):
                    raise Unusable(remedy)
            blocks = stream.line_blocks(content)
            first = next(blocks, b"")
            if len(head) < stream.LONGEST_LINE:
                first += b"".join(blocks)
            lines = with_plain_line_ends(first[: stream.LONGEST_LINE]).split(b"\n", _HEAD_LINES)[:_HEAD_LINES]
            if not (text_format := text_formats.recognise(lines)):
                return self._open_table(lines, with_plain_line_ends(first), blocks, options, thresholds)
            self.format, clock.period_s = text_format.name, text_format.period_s
            readings = text_readings(chain([first], blocks), text_format, decoder, speeds, clock, self.tally)
            return clock, self._frame_readings(readings, speeds)
        return clock, self._frame_readings(map(speeds.readings, batches), speeds)

    def _frame_readings(self, blocks: Iterator[Readings], speeds: FrameSpeeds) -> Iterator[Readings]:
        for readings in blocks:
            self.sources = speeds.sources()
            yield readings
        self.why_no_speed = speeds.why_no_speed()

    def _open_table(
        self, lines: list[bytes], first: bytes, blocks: Iterator[bytes], options: InputOptions, thresholds: Thresholds
    ) -> tuple[Clock, Iterator[Readings]]:
        if not (layout := find_layout(decoded_lines(b"\n".join(lines)), options)):
            raise Unusable(
                "it is neither a CAN log in a format that tripcast reads, nor a table with rows under a header "
                "such as time_s,speed_kmh; export it as one of those, such as a candump log, ASC or BLF"
                if first.strip(b"\0 \t\r\n")
                else "it is empty"
            )
        table = Table(first, layout, options.date_order, self.tally)
        self.format, self.sampled = "table", layout.header[: len(RECORDING_HEADER)] == RECORDING_HEADER
        self.date_order = table.dates.evident_order if table.dates else None
        column = f"column '{layout.header[layout.speed]}' ({layout.unit})"
        self.why_no_speed = f"{column} holds no valid speed; check the unit, or name another with --speed-column"

        def readings() -> Iterator[Readings]:
            for block in table.readings(blocks, thresholds):
                if not np.isnan(block.speed_kmh).all():
                    self.sources = {0: column}
                yield block

        return table.clock, readings()
