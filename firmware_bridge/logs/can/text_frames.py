"""Finds the frames that may carry speed in a text log, without parsing the rest."""

import numpy as np

from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.logs import shapes
from firmware_bridge.logs.can.frames import Batch, Frame, find_all, spans_of
from firmware_bridge.logs.can.text_formats import TextFormat
from firmware_bridge.logs.findings import Tally
from firmware_bridge.speed.source import SpeedDecoder
from predictor.arrays import Ints

_LONGEST_FRAME = 1000  # characters
_EDGE_LINES = 4
_EVENT = -1  # the kind of a line that is no frame


def needles_of(filters: Filters, text_format: TextFormat) -> set[bytes]:
    """Text of which a wanted frame's line holds at least one, in lower case."""
    needles = set()
    for lowest, open_bits, _ in spans_of(filters):
        if 16 in text_format.id_bases:
            needles.add(f"{lowest >> open_bits & 0xFFFF:x}")
        if 10 in text_format.id_bases:
            # Without the digits that vary, all of a span begin as its lowest or its highest does.
            highest = lowest + 2**open_bits - 1
            varying = 10 ** len(str(highest - lowest)) if open_bits else 1
            needles |= {str(lowest // varying), str(highest // varying)}
    return {needle.encode() for needle in needles}


class Block:
    """Examines the first and last lines and those that hold a needle, or all if there are no needles."""

    def __init__(
        self, text: bytes, text_format: TextFormat, needles: set[bytes] | None, decoder: SpeedDecoder, tally: Tally
    ) -> None:
        if not text.endswith(b"\n"):
            # Cut in the last byte, a decimal number is still a number.
            cut = not text_format.hexadecimal and 10 in text_format.id_bases and text[-1:].isdigit()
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
        """Times are as stamped."""
        for lines, rows in shapes.by_width(self._text, self._starts, self._ends + 1, _LONGEST_FRAME):
            self._parse_alike(lines, rows)
        (sound,) = np.isfinite(self._time_s).nonzero()
        return Batch(self._time_s[sound], self._kind[sound], self._content[sound], lambda i: self._frame(sound.item(i)))

    def _parse_alike(self, lines: Ints, rows: shapes.Rows) -> None:
        for members, alike, match in shapes.by_shape(rows, lambda row: self._shape(lines[row]), hexadecimal=True):
            where = lines[members]
            self._time_s[where] = time_s = shapes.seconds(alike, match, self._format.scale)
            self._kind[where] = shapes.fingerprint(alike, match, "channel", "id", "decimal_id", "extended")
            self._content[where] = shapes.fingerprint(alike, match, "data") if self._format.hexadecimal else where
            for line in where[np.isnan(time_s)].tolist():
                self._tally.skip(self._line(line))

    def _shape(self, line: int) -> tuple[shapes.Match, int] | None:
        if parsed := self._parse(line):
            match = parsed[0]
            if self._format.hexadecimal:
                return match, match.end() + 1
            # Bytes in decimal vary in width, so the shape ends with the identifier.
            return match, match.end("id" if "id" in match.re.groupindex else "decimal_id") + 1
        # An event between frames takes time too.
        event = self._format.harmless_pattern.match(self._line(line)) if self._format.delta else None
        if event and event.groupdict().get("time"):
            self._time_s[line], self._kind[line] = shapes.seconds(shapes.single(event), event)[0], _EVENT
        return None

    def _frame(self, line: int) -> Frame | None:
        parsed = self._parse(line)
        return parsed and parsed[1]

    def _parse(self, line: int) -> tuple[shapes.Match, Frame] | None:
        text = self._line(line)
        if len(text) < _LONGEST_FRAME and (match := self._format.match(text)) and (frame := self._format.frame(match)):
            # A candump log states no length, so a cut line shows only by being too short for the speed.
            is_short = len(frame.data) < self._decoder.frame_bytes
            if not (is_short and passes(self._decoder.filters, frame.identifier, frame.extended)):
                return match, frame
            self._tally.skip(text)
        elif b"\0" in text or not self._format.harmless_pattern.match(text):
            self._tally.skip(text)
        return None

    def _line(self, line: int) -> bytes:
        return self._text[self._starts.item(line) : self._ends.item(line)]
