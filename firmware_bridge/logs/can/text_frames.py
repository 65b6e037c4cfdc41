"""Finds the frames that may carry speed in a text log, without parsing the rest."""

import numpy as np

from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.logs import shapes
from firmware_bridge.logs.can.frames import Batch, Frame, find_all
from firmware_bridge.logs.can.text_formats import TextFormat
from firmware_bridge.logs.findings import Tally
from firmware_bridge.speed.source import SpeedDecoder
from predictor.arrays import Ints

_LONGEST_FRAME = 1000  # characters
_EDGE_LINES = 4


def text_batch(
    text_format: TextFormat, decoder: SpeedDecoder, tally: Tally, text: bytes, wanted: Filters | None = None
) -> Batch:
    """Of the first and last lines and those that mention a wanted identifier, or else of all. Times are as stamped."""
    return _Block(text, text_format, _needles(wanted, text_format.id_base) if wanted else None, decoder, tally).batch()


def _needles(filters: Filters, base: int) -> set[bytes]:
    """Text that every wanted identifier holds, in lower case. A filter leaves open at most priority and address."""
    needles = set()
    for identifier, mask, _ in filters:
        open_address = not mask & 0xFF
        if base == 16:
            needles.add(f"{identifier >> 8 * open_address & 0xFFFF:x}")
            continue
        for priority in range(8 if identifier > 0x7FF else 1):
            lowest = (identifier & 0x3FFFFFF | priority << 26) & ~(0xFF * open_address)
            needles |= {
                str(value)[: -3 if open_address else None] or "0" for value in (lowest, lowest + 0xFF * open_address)
            }
    return {needle.encode() for needle in needles}


class _Block:
    def __init__(
        self, text: bytes, text_format: TextFormat, needles: set[bytes] | None, decoder: SpeedDecoder, tally: Tally
    ) -> None:
        if not text.endswith(b"\n"):
            # Cut in the last byte, a decimal number is still a number.
            cut = text_format.id_base == 10 and text[-1:].isdigit() and b"ID" not in text
            text += b"\0\n" if cut else b"\n"
        self._text, self._format, self._decoder, self._tally = text, text_format, decoder, tally
        self._buffer = np.frombuffer(text, np.uint8)
        ends = (self._buffer == ord("\n")).nonzero()[0]
        examined = np.full(len(ends), needles is None)
        if needles is not None:
            places = find_all(self._buffer, needles, fold=shapes.LOWER_CASE)
            if b"\0" in text:
                places = np.append(places, (self._buffer == 0).nonzero()[0])
            examined[ends.searchsorted(places)] = examined[:_EDGE_LINES] = examined[-_EDGE_LINES:] = True
        lines = examined.nonzero()[0]
        self._starts, self._ends = np.concatenate(([0], ends + 1))[lines], ends[lines]
        self._time_s, self._kind, self._content = np.full((3, len(lines)), np.nan)
        tally.examined += len(lines)

    def batch(self) -> Batch:
        for lines, rows in shapes.by_width(self._text, self._starts, self._ends + 1, _LONGEST_FRAME):
            self._parse_alike(lines, rows)
        (sound,) = np.isfinite(self._time_s).nonzero()
        return Batch(self._time_s[sound], self._kind[sound], self._content[sound], lambda i: self._frame(sound[i]))

    def _parse_alike(self, lines: Ints, rows: shapes.Rows) -> None:
        for members, alike, match in shapes.by_shape(rows, lambda row: self._shape(lines[row]), hexadecimal=True):
            where = lines[members]
            self._time_s[where] = time_s = shapes.seconds(alike, match, self._format.scale)
            self._kind[where] = shapes.fingerprint(alike, match, "channel", "id", "extended")
            self._content[where] = shapes.fingerprint(alike, match, "data") if self._format.hexadecimal else where
            for line in where[np.isnan(time_s)].tolist():
                self._tally.skip(self._line(line))

    def _shape(self, line: int) -> tuple[shapes.Match, int] | None:
        if parsed := self._parse(line):
            match = parsed[0]
            return match, (match.end() if self._format.hexadecimal else match.end("id")) + 1
        # An event between frames takes time too.
        if self._format.delta and (event := self._format.harmless_pattern.match(self._line(line))) and event["time"]:
            self._time_s[line], self._kind[line] = shapes.seconds(shapes.single(event), event)[0], -1
        return None

    def _frame(self, line: int) -> Frame | None:
        parsed = self._parse(line)
        return parsed and parsed[1]

    def _parse(self, line: int) -> tuple[shapes.Match, Frame] | None:
        text = self._line(line)
        if len(text) < _LONGEST_FRAME and (match := self._format.match(text)) and (frame := self._format.frame(match)):
            # A candump log states no length, so a cut line shows only by being too short for the speed.
            if len(frame.data) >= self._decoder.frame_bytes or not passes(self._decoder.filters, *frame[1:3]):
                return match, frame
            self._tally.skip(text)
        elif b"\0" in text or not self._format.harmless_pattern.match(text):
            self._tally.skip(text)
        return None

    def _line(self, line: int) -> bytes:
        return self._text[self._starts[line] : self._ends[line]]
