"""A serial port that never waits.

python-can's serial drivers read a byte at a time, stay stuck after noise and block when nobody reads.
"""

import os
import select
from contextlib import suppress

import serial

from firmware_bridge.links.port import QueueFull

_MOST_BYTES = 1 << 16  # in one call, so that a flood cannot hold up the beat
_DEFAULT_BAUD = 115_200


class SerialLine:
    def __init__(self, channel: str) -> None:
        device, _, baud = channel.partition("@")
        # With a time limit, pyserial reports a write that has succeeded as failed if the process was kept waiting.
        self._serial = serial.serial_for_url(device, int(baud or _DEFAULT_BAUD), timeout=0, write_timeout=0)
        self._unwritten = b""

    def read(self) -> tuple[bytes, bool]:
        """What has come, and whether that was all."""
        data = b""
        while len(data) < _MOST_BYTES and (more := self._serial.read(_MOST_BYTES)):
            data += more
        return data, len(data) < _MOST_BYTES

    def write(self, data: bytes) -> None:
        """All of it or none. What is cut is finished first, as an adapter would take two halves for another frame."""
        if self._unwritten and self._has_room():
            self._write(self._unwritten)
        if self._unwritten or not self._has_room():
            raise QueueFull("the other side does not read")
        self._write(data)

    def close(self) -> None:
        with suppress(Exception):  # an unplugged adapter raises
            if self._serial.out_waiting:
                self._serial.reset_output_buffer()  # or the kernel waits half a minute for a peer that does not read
        self._serial.close()

    def _write(self, data: bytes) -> None:
        self._unwritten = data[self._serial.write(data) :]

    def _has_room(self) -> bool:
        """Linux says no from 256 waiting bytes on, so few old frames follow when the other side reads again."""
        if os.name != "posix":
            return True
        _, writable, _ = select.select([], [self._serial], [], 0)
        return bool(writable)
