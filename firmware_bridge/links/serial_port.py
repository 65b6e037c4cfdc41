"""A connection through pyserial: an slcan adapter, or a UART that speaks python-can's serial framing.

python-can's own drivers for these read a byte at a time, stay stuck after noise and block when nobody reads.
"""

import re
import struct
import time
from contextlib import suppress

import can
import serial

from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.links.port import QueueFull
from firmware_bridge.links.wiring import SLCAN_BITRATES, Wiring

_MOST_BYTES = 1 << 16  # in one call, so that a flood cannot hold up the beat
_WRITE_TIMEOUT_S = 0.02
_EXTENDED_FLAG, _ERROR_OR_REMOTE = 0x8000_0000, 0x6000_0000


class SerialPort:
    """python-can's serial framing: 0xAA, time, length, identifier, data, 0xBB."""

    _FRAME = re.compile(b"\xaa.{4}(?:%s)\xbb" % b"|".join(b"\\x%02x.{%d}" % (n, 4 + n) for n in range(9)), re.DOTALL)
    _LONGEST = 32

    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        device, _, baud = wiring.channel.partition("@")
        self._filters, self._unread = filters, b""
        self._serial = serial.serial_for_url(device, int(baud or 115_200), timeout=0, write_timeout=_WRITE_TIMEOUT_S)

    def receive(self, now_s: float) -> tuple[list[can.Message], bool]:
        data = self._unread
        while len(data) < _MOST_BYTES and (more := self._serial.read(_MOST_BYTES)):
            data += more
        frames, end = [], 0
        for match in self._FRAME.finditer(data):
            end = match.end()
            if frame := self._decode(match):
                frames.append(frame)
        self._unread = data[max(end, len(data) - self._LONGEST) :]
        return frames, len(data) < _MOST_BYTES

    def send(self, frame: can.Message) -> None:
        identifier = frame.arbitration_id | _EXTENDED_FLAG * frame.is_extended_id
        self._write(struct.pack("<BIBI", 0xAA, 0, frame.dlc, identifier) + frame.data + b"\xbb")

    def close(self) -> None:
        with suppress(Exception):
            self._serial.reset_output_buffer()  # or the kernel waits half a minute for a peer that does not read
        self._serial.close()

    def _decode(self, match: re.Match[bytes]) -> can.Message | None:
        word = int.from_bytes(match[0][6:10], "little")
        if word & _ERROR_OR_REMOTE:
            return None
        return self._wanted(word & ~_EXTENDED_FLAG, word >= _EXTENDED_FLAG, match[0][10:-1])

    def _wanted(self, identifier: int, extended: bool, data: bytes) -> can.Message | None:
        if not passes(self._filters, identifier, extended):
            return None
        return can.Message(arbitration_id=identifier, is_extended_id=extended, data=data)

    def _write(self, data: bytes) -> None:
        try:
            self._serial.write(data)
        except serial.SerialTimeoutException as error:
            self._serial.reset_output_buffer()  # what waits there is old by now
            raise QueueFull("the other side does not read") from error


class SlcanPort(SerialPort):
    _FRAME = re.compile(rb"(?:[Tx]([0-9A-Fa-f]{8})|t([0-9A-Fa-f]{3}))([0-8])((?:[0-9A-Fa-f]{2}){0,10})\r")
    # Some adapters reset when their port opens and miss the first commands; any may reset later.
    _BOOT_S, _SILENCE_S = 2.0, 10.0

    def __init__(self, wiring: Wiring, filters: Filters, silent: bool) -> None:
        super().__init__(wiring, filters, silent)
        bitrate = f"S{SLCAN_BITRATES.index(wiring.bitrate)}\r" if wiring.bitrate else ""
        self._opening = f"\rC\r{bitrate}{'L' if silent else 'O'}\r".encode()
        self._open_at_s: float | None = None
        self._heard = False

    def receive(self, now_s: float) -> tuple[list[can.Message], bool]:
        self._heard = False
        received = super().receive(now_s)
        if self._open_at_s is None or (now_s >= self._open_at_s and not self._heard):
            self._open_at_s = now_s + (self._BOOT_S if self._open_at_s is None else self._SILENCE_S)
            with suppress(QueueFull):
                self._write(self._opening)
        elif self._heard:
            self._open_at_s = now_s + self._SILENCE_S
        return received

    def send(self, frame: can.Message) -> None:
        head = f"T{frame.arbitration_id:08X}" if frame.is_extended_id else f"t{frame.arbitration_id:03X}"
        self._write(f"{head}{frame.dlc}{frame.data.hex().upper()}\r".encode())

    def close(self) -> None:
        with suppress(QueueFull, OSError):
            self._write(b"C\r")
            time.sleep(_WRITE_TIMEOUT_S)
        super().close()

    def _decode(self, match: re.Match[bytes]) -> can.Message | None:
        self._heard = True
        extended, standard, length, digits = match.groups()
        size = 2 * int(length)
        if len(digits) not in (size, size + 4):  # an adapter may append a time stamp
            return None
        return self._wanted(int(extended or standard, 16), bool(extended), bytes.fromhex(digits[:size].decode()))
