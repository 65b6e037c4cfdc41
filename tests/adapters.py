"""Stand-ins for serial adapters, at the far end of a pty, and for a SocketCAN socket."""

import errno
import os
import select
import socket
import struct
import tty
from collections import deque

from firmware_bridge.speed.j1939_speed import ccvs_data

SPEED_LINE = b"T18FEF1008" + ccvs_data(30).hex().encode() + b"\r"


class Pty:
    """It can be unplugged, behind a stable name."""

    def __init__(self, path):
        self.path = path
        self.plug()

    def plug(self):
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        self.path.symlink_to(os.ttyname(self.slave))

    def unplug(self):
        self.path.unlink()
        os.close(self.master)
        os.close(self.slave)

    def write(self, data):
        os.write(self.master, data)

    def read(self, wait_s=0):
        data = b""
        while select.select([self.master], [], [], 0 if data else wait_s)[0]:
            data += os.read(self.master, 4096)
        return data


class Slcan:
    """What the dialects share. `on_bus` has the lines that it has transmitted, each with its time."""

    def __init__(self, pty, ready_s=0, echo=False):
        self.pty, self.ready_s, self.echo = pty, ready_s, echo
        self.mode, self.modes, self.commands, self.on_bus = "closed", set(), [], []
        self._unread = b""

    def step(self, now_s, heard=SPEED_LINE):
        """Carries out the host's commands, and passes on what it hears on the bus."""
        self.now_s, data = now_s, self.pty.read()
        if now_s < self.ready_s:
            return
        *lines, self._unread = (self._unread + data).split(b"\r")
        for line in lines:
            self.commands.append(line.decode())
            self.pty.write(self.obey(line.decode()))
            self.modes.add(self.mode)
        if self.mode != "closed":
            self.pty.write(heard)

    def transmit(self, line):
        self.on_bus.append((self.now_s, line))
        if self.echo:
            self.pty.write(f"{line}\r".encode())

    @property
    def identifiers(self):
        return [line[1:9] for _, line in self.on_bus]


class Lawicel(Slcan):
    """Answers OK or with an error. It opens, and takes a bit rate, only while it is closed."""

    def obey(self, line):
        if line == "C" and self.mode != "closed":
            self.mode = "closed"
        elif line in ("O", "L") and self.mode == "closed":
            self.mode = "active" if line == "O" else "silent"
        elif line[:1] in ("T", "t") and self.mode == "active":
            self.transmit(line)
            return b"Z\r" if line[0] == "T" else b"z\r"
        elif not (line[:1] == "S" and self.mode == "closed"):
            return b"\a"
        return b"\r"


class MuteLawicel(Lawicel):
    def obey(self, line):
        super().obey(line)
        return b""


class Canable(Slcan):
    """As canable-fw's src/slcan.c: no `L`, no answers, and an empty line runs what is still in the buffer."""

    buffer = ""

    def obey(self, line):
        self.buffer = line = line or self.buffer
        if line in ("O", "C"):
            self.mode = "active" if line == "O" else "closed"
        elif line[:1] in ("T", "t") and self.mode == "active":
            self.transmit(line)
        return b""


class OldCanable(Canable):
    """Early firmware answered each command."""

    def obey(self, line):
        super().obey(line)
        return b"\a" if line == "L" else b"\r"


class CanSocket:
    """A raw CAN socket with the kernel's filters, on a controller that sends only while it is `on_bus`."""

    def __init__(self):
        self.options, self.waiting, self.sent, self.on_bus = {}, deque(), [], True

    def setsockopt(self, level, option, value):
        self.options[level, option] = value

    def arrive(self, word, data=bytes(8)):
        filters = struct.iter_unpack("=II", self.options.get((socket.SOL_CAN_RAW, socket.CAN_RAW_FILTER), bytes(8)))
        if word & socket.CAN_ERR_FLAG:
            wanted = word & self.options.get((socket.SOL_CAN_RAW, 2), 0)
        else:
            wanted = any(word & mask == identifier & mask for identifier, mask in filters)
        if wanted:
            self.waiting.append(struct.pack("=IB3x8s", word, len(data), data))

    def recv(self, size):
        if not self.waiting:
            raise BlockingIOError
        return self.waiting.popleft()

    def send(self, packet):
        if not self.on_bus:
            raise OSError(errno.ENOBUFS, "No buffer space available")
        word, length, data = struct.unpack("=IB3x8s", packet)
        self.sent.append(word & socket.CAN_EFF_MASK)
        if self.options.get((socket.SOL_CAN_RAW, socket.CAN_RAW_RECV_OWN_MSGS)):
            self.arrive(word, data[:length])

    def bind(self, address):
        pass

    setblocking = bind

    def close(self):
        pass
