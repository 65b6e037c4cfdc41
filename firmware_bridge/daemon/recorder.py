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

HEADER = text_lines.csv_header(MAX_CLASSES).replace(b"\n", b",calibration_id\n")
_NAME = re.compile(r"(?P<serial>\d{6,})_boot-(?P<boot>\w+)_at(?P<offset>[+-]\d+)\.csv")
_FILE_BYTES = 1_000_000  # about five hours
_MOVING_KMH = 10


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
        if self._offset_s is None or (not self._driven and abs(boot_time_s - self._offset_s) > 60):
            self._path, self._offset_s = None, round(boot_time_s)
        rows = b"".join(self._rows(tick, self._offset_s) for tick in ticks)
        self._driven |= any(tick.samples.speed_kmh[-1] > _MOVING_KMH for tick in ticks)
        path, self._path = self._path, None  # after a failed write, the file's end must be looked at again
        if path is None or path.stat().st_size + len(rows) > self._file_bytes:
            path = self._new_file(len(rows))
        with path.open("ab") as file:
            file.write(rows if file.tell() else HEADER + rows)
            file.flush()
            os.fsync(file.fileno())
        self._path, self._last_s = path, int(ticks[-1].samples.second[-1])

    def _rows(self, tick: Tick, offset_s: int) -> bytes:
        samples = tick.samples._replace(second=tick.samples.second + offset_s)
        lines = text_lines.csv_rows(samples, tick.estimates).splitlines()
        # After a crash the daemon goes back to its last saved second, which may be recorded already.
        lines = lines[tick.samples.second.searchsorted(self._last_s, "right") :]
        calibration = b"" if tick.calibration_id is None else b"%d" % tick.calibration_id
        return b"".join(line + b"," * (HEADER.count(b",") - line.count(b",")) + calibration + b"\n" for line in lines)

    def _files(self) -> list[re.Match[str]]:
        names = (_NAME.fullmatch(path.name) for path in self._folder.iterdir())
        return sorted(filter(None, names), key=lambda name: int(name["serial"]))

    def _reopen(self) -> None:
        """Goes on in this boot's newest file, without the half line that a crash or a full disk may have left."""
        self._path = None
        self._folder.mkdir(parents=True, exist_ok=True)
        for name in self._files()[-1:]:
            if name["boot"] == self._boot:
                path = self._folder / name[0]
                whole, newline, _ = path.read_bytes().rpartition(b"\n")
                os.truncate(path, len(whole + newline))
                self._path, self._offset_s, self._driven = path, int(name["offset"]), True
                if last := re.match(rb"(-?\d+),", whole.rpartition(b"\n")[2]):
                    self._last_s = int(last[1]) - self._offset_s

    def _new_file(self, first_bytes: int) -> Path:
        """Makes room for a whole file by removing the oldest. Files of other names are neither counted nor touched."""
        names, room = self._files(), self._most_bytes - max(self._file_bytes, len(HEADER) + first_bytes)
        for path in (self._folder / name[0] for name in reversed(names)):
            room -= path.stat().st_size
            if room < 0:
                path.unlink()
        serial = int(names[-1]["serial"]) + 1 if names else 1
        return self._folder / f"{serial:06}_boot-{self._boot}_at{self._offset_s:+}.csv"
