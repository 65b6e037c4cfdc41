import random
import struct
import time
from contextlib import closing

import can
import pytest
import serial

from firmware_bridge.links.identifier import Identifier
from firmware_bridge.links.link import Link, State
from firmware_bridge.links.port import Frame
from firmware_bridge.links.wiring import Wiring
from firmware_bridge.speed.j1939_speed import ccvs_data
from tests.adapters import SPEED_LINE, Pty

EVERY_FRAME = [(0, 0, True), (0, 0, False)]
OWN = Frame(0x18FFA780, True, bytes(8))


def opened(pty, interface="slcan"):
    link = Link(Wiring(interface, str(pty.path)), EVERY_FRAME, silent=False)
    link.receive(0)
    pty.read()
    return closing(link)


def content(frames):
    return [(frame.arbitration_id, frame.is_extended_id, bytes(frame.data)) for frame in frames]


@pytest.mark.parametrize("interface", ["slcan", "serial"])
def test_both_framings_equal_python_cans_in_each_direction(pty, tmp_path, interface):
    rng, far, received = random.Random(0), Pty(tmp_path / "far"), []
    ours = [Frame(rng.getrandbits(bits), bits == 29, rng.randbytes(size)) for bits in (11, 29) for size in range(9)]
    messages = [can.Message(arbitration_id=i, is_extended_id=e, data=data) for i, e, data in content(ours)]
    if interface == "slcan":
        for bits, switch, size in [(11, False, 12), (11, True, 8), (29, False, 64), (29, True, 20)]:
            options = {"is_extended_id": bits == 29, "is_fd": True, "bitrate_switch": switch}
            messages.append(can.Message(arbitration_id=rng.getrandbits(bits), data=rng.randbytes(size), **options))
    with opened(pty, interface) as link, can.Bus(str(far.path), interface, sleep_after_open=0) as theirs:
        for frame in ours:
            link.send(frame)
        for message in messages:
            theirs.send(message)
        far.write(pty.read())
        for byte in far.read():
            pty.write(bytes([byte]))
            received += link.receive(0)
        assert content(theirs.recv(5) for _ in ours) == content(ours)
    assert content(received) == content(messages)
    far.unplug()


def test_peer_that_does_not_read_blocks_nothing_and_later_gets_only_whole_lines(pty):
    with opened(pty) as link:
        while link.send(OWN):
            pass
        assert link.state is State.BLOCKED
        pty.write(SPEED_LINE)
        assert link.receive(0.1)
        lines = pty.read()
        assert link.send(OWN)
        assert link.state is State.UP
        assert (lines + pty.read()).split(b"\r") == [b"T18FFA7808" + b"0" * 16] * link.sent + [b""]


def test_process_that_is_kept_waiting_while_it_writes_is_not_blocked(pty, monkeypatch):
    """pyserial looks at this clock after it has written."""
    with opened(pty) as link:
        seconds = iter(range(1000))
        monkeypatch.setattr(serial.serialutil.Timeout, "TIME", lambda _: next(seconds))
        assert link.send(OWN)
        assert link.faults == 0


def test_peer_with_the_framing_before_python_can_4_6_gives_speed_and_is_answered_in_it(bench, pty, caplog):
    daemon = bench(interface="serial", channel=str(pty.path))
    daemon.poll()
    assert struct.pack("<I", 0x98EEFF80) in pty.read()
    for _ in range(20):
        pty.write(struct.pack("<BIBI8sB", 0xAA, 0, 8, 0x18FEF100, ccvs_data(30), 0xBB))
        daemon.poll()
    assert daemon.status["speed_kmh"] == 30
    assert [word for (word,) in struct.iter_unpack("<6xI9x", pty.read())] == [0x18EEFF80, 0x18FFA780, 0x18FFA780]
    assert caplog.text.count("before python-can 4.6") == 1


def test_seeedstudio_adapter_on_a_busy_bus_gives_speed_and_takes_frames(bench, pty):
    """python-can's own driver, which waits 0.1 s for a frame whatever it is asked."""
    daemon = bench(interface="seeedstudio", channel=str(pty.path), bitrate=250_000, identifier=Identifier(0x5A0))
    written, deadline = b"", time.monotonic() + 60
    while daemon.status["speed_kmh"] != 30 or b"\xaa\xc8\xa0\x05" not in written:
        assert time.monotonic() < deadline
        pty.write(b"\xaa\xe8" + struct.pack("<I", 0x18FEF100) + ccvs_data(30) + b"\x55")
        daemon.poll()
        written += pty.read(0.01)
    assert daemon.status["counters"]["stale_frames"] == 0
