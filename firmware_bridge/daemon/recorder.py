"""Keeps the 1 Hz speed and the daemon's output in CSV files that `train` and `evaluate` read.

The time column is the monotonic clock plus the wall-clock time of the boot, so no clock jump shows in a file. A name
holds a serial number, the boot's id and that offset, which lets a restart go on in the same file.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from firmware_bridge.daemon.logic import Tick
from firmware_bridge.output import text_lines
from predictor.model import MAX_CLASSES

_CLASS_HEADER = text_lines.csv_header(MAX_CLASSES).rstrip()
HEADER = _CLASS_HEADER + b",calibration_id" + text_lines.PLACE_HEADER + b"\n"
_CLASS_FIELDS = _CLASS_HEADER.count(b",") + 1
_PLACE_FIELDS = text_lines.PLACE_HEADER.count(b",")
_NAME = re.compile(r"(?P<serial>\d{6,})_boot-(?P<boot>\w+)_at(?P<offset>[+-]\d+)\.csv")
_FILE_BYTES = 1_000_000  # about four hours
_MOVING_KMH = 10
_CLOCK_SET_S = 60  # a wall clock that has moved by more than this has been set


class Recorder:
    def __init__(self, folder: Path, most_bytes: int, boot_id: str) -> None:
        self._folder, self._most_bytes, self._boot = folder, most_bytes, boot_id[:8]
        self._file_bytes = min(_FILE_BYTES, most_bytes // 8)
        self._path: Path | None = None
        self._offset_s: int | None = None
        self._last_s = -1  # on the monotonic clock
        self._driven = False

    def write(self, ticks: Sequence[Tick], boot_time_s: float) -> None:
        """Appends and syncs. `boot_time_s` is when the wall clock now says that the machine booted."""
        if self._path is None or not self._path.exists():
            self._reopen()
        # A gateway often learns the date soon after booting. Once the bus has moved, a new date would split its shift.
        if self._offset_s is None or (not self._driven and abs(boot_time_s - self._offset_s) > _CLOCK_SET_S):
            self._path, self._offset_s, self._last_s = None, round(boot_time_s), -1
        rows = b"".join(self._rows(tick, self._offset_s) for tick in ticks)
        if not rows:
            return
        self._driven |= any(tick.samples.speed_kmh[-1] > _MOVING_KMH for tick in ticks)
        path, self._path = self._path, None  # after a failed write, the file's end must be looked at again
        if path is None or path.stat().st_size + len(rows) > self._file_bytes:
            rows = self._bridged(rows, self._offset_s)
            path = self._new_file(rows)
        with path.open("ab") as file:
            file.write(rows if file.tell() else HEADER + rows)
            file.flush()
            os.fsync(file.fileno())
        self._path, self._last_s = path, int(ticks[-1].samples.second[-1])

    def _rows(self, tick: Tick, offset_s: int) -> bytes:
        samples = tick.samples._replace(second=tick.samples.second + offset_s)
        lines = text_lines.csv_rows(samples, tick.estimates).splitlines()
        # After a crash the daemon goes back to its last saved second, which may be recorded already.
        first_new = tick.samples.second.searchsorted(self._last_s, "right")
        calibration = b"" if tick.calibration_id is None else b"%d" % tick.calibration_id
        has_places = tick.estimates is not None and tick.estimates.places is not None
        return b"".join(_row(line, calibration, has_places) for line in lines[first_new:])

    def _bridged(self, rows: bytes, offset_s: int) -> bytes:
        """Files join when one begins where the other ends, so a hole between them opens with a row without speed."""
        next_s = self._last_s + 1 + offset_s
        if self._last_s < 0 or _time_s(rows) == next_s:
            return rows
        return _row(b"%d" % next_s, b"", has_places=False) + rows

    def _files(self) -> list[re.Match[str]]:
        names = (_NAME.fullmatch(path.name) for path in self._folder.iterdir())
        return sorted(filter(None, names), key=lambda name: int(name["serial"]))

    def _reopen(self) -> None:
        """Goes on from this boot's newest file, without the half line that a crash or a full disk may have left."""
        self._path = None
        self._folder.mkdir(parents=True, exist_ok=True)
        names = self._files()
        if not names or names[-1]["boot"] != self._boot:
            return
        path = self._folder / names[-1][0]
        whole, newline, _ = path.read_bytes().rpartition(b"\n")
        os.truncate(path, len(whole + newline))
        self._offset_s, self._driven = int(names[-1]["offset"]), True
        if (last_time_s := _time_s(whole.rpartition(b"\n")[2])) is not None:
            self._last_s = max(self._last_s, last_time_s - self._offset_s)
        if not whole or (whole + newline).startswith(HEADER):  # another release's file has other columns
            self._path = path

    def _new_file(self, first_rows: bytes) -> Path:
        """Makes room for a whole file by removing the oldest. Files of other names are neither counted nor touched."""
        names, room = self._files(), self._most_bytes - max(self._file_bytes, len(HEADER + first_rows))
        for path in (self._folder / name[0] for name in reversed(names)):
            room -= path.stat().st_size
            if room < 0:
                path.unlink()
        # Counting alone would give a name again once the files had been moved away, and a clock alone may be wrong.
        after_newest = int(names[-1]["serial"]) + 1 if names else 1
        serial = max(after_newest, _time_s(first_rows) or 0)
        return self._folder / f"{serial:06}_boot-{self._boot}_at{self._offset_s:+}.csv"


def _row(line: bytes, calibration: bytes, has_places: bool) -> bytes:
    """Sets a row of `replay --csv` under the recording's columns, which are the same for every model."""
    fields, place = line.split(b","), [b""] * _PLACE_FIELDS
    if has_places:
        fields, place = fields[:-_PLACE_FIELDS], fields[-_PLACE_FIELDS:]
    missing = [b""] * (_CLASS_FIELDS - len(fields))
    return b",".join([*fields, *missing, calibration, *place]) + b"\n"


def _time_s(rows: bytes) -> int | None:
    """Of the first row, unless it is the header."""
    first = re.match(rb"(-?\d+),", rows)
    return int(first[1]) if first else None
