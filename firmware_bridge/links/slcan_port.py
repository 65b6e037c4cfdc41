"""A serial CAN adapter that speaks slcan: LAWICEL's lines of text, or the CANable firmware's dialect of them.

LAWICEL's adapters answer each command with OK or an error, and refuse to open a channel that is open. A CANable answers
nothing, has no listen-only command `L`, and takes an empty line as its last command once more.
"""

import math
import re
import time
from contextlib import suppress

from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.links.port import Frame, QueueFull, Received
from firmware_bridge.links.serial_line import SerialLine
from firmware_bridge.links.wiring import SLCAN_BITRATES, Wiring

_OK, _ERROR = b"\r", b"\a"
_SENT = (b"z", b"Z")
_LINE = re.compile(rb"\n?([^\r\a]*)([\r\a])")
# Noise before a frame is skipped. The letters of CAN FD frames are hexadecimal digits too, so they must begin the line.
_FRAME = re.compile(rb"(?:(?:[Tx]|^[DB])([0-9A-Fa-f]{8})|(?:t|^[db])([0-9A-Fa-f]{3}))([0-9A-Fa-f])([0-9A-Fa-f]*)$")
_BYTES_BY_LENGTH_CODE = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64)
_TIME_STAMP_DIGITS = 4
_LONGEST_LINE = 150
# Some adapters reset when their port opens and miss the first commands; any may reset later.
_BOOT_S, _SILENCE_S = 2.0, 10.0
_BOOT_OPENINGS = 2
_SETTLE_S = 0.5  # a frame that comes sooner after an opening may have been under way before it
_CLOSING_S = 0.02


class SlcanPort:
    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        self._line, self._filters, self._silent = SerialLine(wiring.channel), filters, silent
        self._set_bitrate = [SLCAN_BITRATES[wiring.bitrate]] if wiring.bitrate else []
        self._unread = b""
        self._answers = b""  # to the commands of the latest opening
        self._openings = self._commands = 0
        self._opened_s = self._reopen_s = -math.inf
        self._listens = False  # it has shown that it accepts `L`
        self._asked_to_open = False

    @property
    def caveat(self) -> str | None:
        if self._silent and self._asked_to_open and not self._listens:
            return "this adapter did not accept listen-only mode, so it acknowledges frames; tripcast sends none"
        return None

    def receive(self, now_s: float) -> Received:
        data, emptied = self._line.read()
        data = self._unread + data
        frames, traffic, sent, end = [], False, False, 0
        for match in _LINE.finditer(data, 0, max(data.rfind(_OK), data.rfind(_ERROR)) + 1):
            line, ending, end = match[1], match[2], match.end()
            if not line or ending == _ERROR:
                self._answers = (self._answers + ending)[: self._commands]
            elif line in _SENT:
                sent = True
            elif frame := _decode(line):
                traffic = True
                if passes(self._filters, frame.arbitration_id, frame.is_extended_id):
                    frames.append(frame)
        self._unread = data[end:][-_LONGEST_LINE:]
        if self._openings and now_s - self._opened_s >= _SETTLE_S:
            self._listens |= self._has_accepted_listening(traffic)
            if traffic or sent:
                self._reopen_s = now_s + _SILENCE_S
        joined = now_s >= self._reopen_s and self._open(now_s)
        return Received(frames, traffic, emptied, joined)

    def send(self, frame: Frame) -> None:
        head = f"T{frame.arbitration_id:08X}" if frame.is_extended_id else f"t{frame.arbitration_id:03X}"
        self._command(f"{head}{len(frame.data)}{frame.data.hex().upper()}")

    def close(self) -> None:
        with suppress(QueueFull, OSError):
            self._command("C")
            time.sleep(_CLOSING_S)
        self._line.close()

    def _has_accepted_listening(self, traffic: bool) -> bool:
        answered = len(self._answers) == self._commands
        if self._asked_to_open:
            return answered and self._answers.endswith(_OK + _ERROR)
        return traffic or (answered and self._answers.endswith(_OK))

    def _open(self, now_s: float) -> bool:
        booting = self._openings < _BOOT_OPENINGS
        if not self._silent:
            modes = ["O"]
        elif booting or self._listens:
            modes = ["L"]
        else:
            modes = ["L", "O"]  # an adapter that took `L` without a word refuses `O`, and stays silent
        commands = ["C", "C", *self._set_bitrate, *modes]  # the first may only end a line that was left cut
        try:
            self._command(*commands)
        except QueueFull:
            return False
        self._asked_to_open, self._commands, self._answers = "O" in modes, len(commands), b""
        self._openings += 1
        self._opened_s, self._reopen_s = now_s, now_s + (_BOOT_S if booting else _SILENCE_S)
        return True

    def _command(self, *lines: str) -> None:
        self._line.write("".join(f"{line}\r" for line in lines).encode())


def _decode(line: bytes) -> Frame | None:
    if not (match := _FRAME.search(line)):
        return None
    extended, standard, length_code, digits = match.groups()
    size = 2 * _BYTES_BY_LENGTH_CODE[int(length_code, 16)]
    if len(digits) not in (size, size + _TIME_STAMP_DIGITS):
        return None
    return Frame(int(extended or standard, 16), bool(extended), bytes.fromhex(digits[:size].decode()))
