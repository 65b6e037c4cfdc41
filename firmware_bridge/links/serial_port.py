"""A UART that speaks python-can's serial framing: 0xAA, time, length, identifier, data, 0xBB."""

import re
import struct

from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.links.identifier import MAX_EXTENDED, MAX_STANDARD
from firmware_bridge.links.port import Frame, Received
from firmware_bridge.links.serial_line import SerialLine
from firmware_bridge.links.socketcan_port import ERROR_FLAG, EXTENDED_FLAG, REMOTE_FLAG, flagged
from firmware_bridge.links.wiring import Wiring

_START, _END = b"\xaa", b"\xbb"
_HEADER = struct.Struct("<IBI")  # time, length, and the identifier with SocketCAN's flags
_LENGTH_AND_REST = b"|".join(b"\\x%02x.{%d}" % (length, 4 + length) for length in range(9))
_FRAME = re.compile(b"%s(.{4}(?:%s))%s" % (_START, _LENGTH_AND_REST, _END), re.DOTALL)
_LONGEST = len(_START) + _HEADER.size + 8 + len(_END)


class SerialPort:
    """Before version 4.6 the framing had no flags, and refused them. A peer is answered in the kind that it speaks."""

    def __init__(self, wiring: Wiring, filters: Filters) -> None:
        self._line, self._filters = SerialLine(wiring.channel), filters
        self._unread = b""
        self._joined = self._peer_has_flags = True

    @property
    def caveat(self) -> str | None:
        if self._peer_has_flags:
            return None
        return "the other side sends 29-bit identifiers without a flag, as before python-can 4.6, and gets them so"

    def receive(self, now_s: float) -> Received:
        data, emptied = self._line.read()
        data = self._unread + data
        frames, end = [], 0
        for match in _FRAME.finditer(data):
            end = match.end()
            if frame := self._wanted(match[1]):
                frames.append(frame)
        self._unread = data[end:][-_LONGEST:]
        joined, self._joined = self._joined, False
        return Received(frames, end > 0, emptied, joined)

    def send(self, frame: Frame) -> None:
        word = flagged(frame.arbitration_id, frame.is_extended_id) if self._peer_has_flags else frame.arbitration_id
        self._line.write(_START + _HEADER.pack(0, len(frame.data), word) + frame.data + _END)

    def close(self) -> None:
        self._line.close()

    def _wanted(self, packet: bytes) -> Frame | None:
        _, _, word = _HEADER.unpack_from(packet)
        identifier, extended = word & MAX_EXTENDED, word > MAX_STANDARD
        if word & (ERROR_FLAG | REMOTE_FLAG) or not passes(self._filters, identifier, extended):
            return None
        has_flag = bool(word & EXTENDED_FLAG)
        if extended and has_flag != self._peer_has_flags:
            # It cannot have understood what we sent so far, the address claim included.
            self._peer_has_flags, self._joined = has_flag, True
        return Frame(identifier, extended, packet[_HEADER.size :])
