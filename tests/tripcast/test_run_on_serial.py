"""The real process, in real time, on ptys."""

import json
import os
import random
import select
import signal
import socket
import subprocess
import time
import tty
from pathlib import Path

import can
import cantools
import pytest

from firmware_bridge.links.link import Link
from firmware_bridge.links.wiring import Wiring
from firmware_bridge.speed.j1939_speed import ccvs_data
from tests.support import TRIPCAST, refusal, tripcast

SPEED = b"T18FEF1008" + ccvs_data(30).hex().encode() + b"\r"


class Adapter:
    """The far end of a pty that can be unplugged, behind a stable name."""

    def __init__(self, path):
        self.path, self.message = path, cantools.database.load_string(tripcast("dbc").stdout).messages[0]
        self.plug()

    def plug(self):
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        self.path.symlink_to(os.ttyname(self.slave))
        self.received = b""

    def unplug(self):
        self.path.unlink()
        os.close(self.master)
        os.close(self.slave)

    def exchange(self, until, saying=SPEED):
        deadline = time.monotonic() + 30
        while not until():
            assert time.monotonic() < deadline, self.received
            os.write(self.master, saying)
            if select.select([self.master], [], [], 0.1)[0]:
                self.received += os.read(self.master, 4096)

    def frames(self, status):
        lines = [line for line in self.received.split(b"\r")[:-1] if line.startswith(b"T18FFA7808")]
        frames = [self.message.decode(bytes.fromhex(line[10:].decode())) for line in lines]
        return [frame for frame in frames if frame["Status"] == status]

    def expect(self, status, saying=SPEED):
        self.received = b""
        self.exchange(lambda: self.frames(status), saying)


@pytest.fixture
def adapter(tmp_path):
    adapter = Adapter(tmp_path / "tty")
    yield adapter
    adapter.unplug()


@pytest.fixture
def start(adapter):
    processes = []

    def start(command, *flags, **options):
        wiring = ["--interface", "slcan", "--channel", adapter.path]
        processes.append(subprocess.Popen([*TRIPCAST, command, *wiring, *flags], stderr=subprocess.PIPE, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def cpu_s(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def test_run_publishes_notifies_systemd_shows_its_status_and_saves_on_sigterm(adapter, start, tmp_path, example_model):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        environment = os.environ | {
            "NOTIFY_SOCKET": str(tmp_path / "notify"),
            "STATE_DIRECTORY": str(tmp_path / "state"),
        }
        daemon = start("run", "--model", "example", "--bitrate", "250000", env=environment)
        adapter.exchange(lambda: len(adapter.frames("tracking")) >= 3)
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
    assert b"C\rS5\rO\rT18EEFF808" in adapter.received
    frames = adapter.frames("tracking")
    assert [frame["Counter"] - frames[0]["Counter"] for frame in frames] == [0, 1, 2]
    assert all(f["CalibrationId"] == example_model.calibration_id and f["TripClass"] in (1, 2, 3) for f in frames)

    daemon.send_signal(signal.SIGHUP)
    adapter.expect("tracking")
    shown = tripcast("status", "--state-dir", tmp_path / "state").stdout
    assert "30.0 km/h from CCVS (PGN 65265) from address 0x00" in shown
    assert json.loads(tripcast("status", "--json", "--state-dir", tmp_path / "state").stdout)["pid"] == daemon.pid
    daemon.terminate()
    assert daemon.wait(10) == 0
    assert b"is already running" in daemon.stderr.read()
    assert (tmp_path / "state/state.msgpack").exists()
    assert "no daemon answers" in tripcast("status", "--state-dir", tmp_path / "state", status=1).stderr


def test_run_outlasts_noise_an_unplugged_adapter_and_a_stall_without_spinning(adapter, start):
    daemon = start("run", "--model", "example")
    adapter.expect("tracking")
    cut_and_noise = SPEED[:14] + b"\r" + SPEED[:-3] + b"\rT18\r\xff\xfe\a" + random.Random(0).randbytes(200)
    adapter.expect("no_speed", cut_and_noise)
    adapter.expect("tracking", cut_and_noise + SPEED)

    adapter.unplug()
    before = cpu_s(daemon)
    time.sleep(2)
    assert cpu_s(daemon) - before < 0.5
    adapter.plug()
    adapter.expect("tracking")
    assert b"O\rT18EEFF808" in adapter.received

    daemon.send_signal(signal.SIGSTOP)
    time.sleep(4)
    os.write(adapter.master, SPEED * 20)
    daemon.send_signal(signal.SIGCONT)
    adapter.expect("no_speed", b"")
    assert not adapter.frames("tracking")
    daemon.terminate()
    assert len(daemon.communicate()[1].splitlines()) < 15


def test_listen_only_opens_the_adapter_silent_and_sends_no_frame(adapter, start):
    start("run", "--model", "example", "--listen-only")
    adapter.exchange(lambda: b"L\r" in adapter.received)
    deadline = time.monotonic() + 2.5
    adapter.exchange(lambda: time.monotonic() > deadline, SPEED + b"T18EAFF21300EE00\r")
    assert set(adapter.received.split()) == {b"C", b"L"}


def test_peer_that_never_reads_blocks_neither_sending_nor_receiving(adapter):
    link = Link(Wiring("slcan", str(adapter.path)), [(0, 0, True)], silent=False)
    link.receive(0)
    while not link.unsent:
        link.send(can.Message(arbitration_id=0x18FFA780, data=bytes(8)))
    assert link.condition.startswith("blocked")
    os.write(adapter.master, SPEED)
    adapter.exchange(lambda: link.receive(0.1), b"")
    link.close()


@pytest.mark.parametrize("interface", ["slcan", "serial"])
def test_both_framings_equal_python_cans_in_each_direction(adapter, interface):
    rng, (master, slave) = random.Random(0), os.openpty()
    frames = [
        can.Message(arbitration_id=rng.getrandbits(bits), is_extended_id=bits == 29, data=rng.randbytes(size))
        for bits in (11, 29)
        for size in range(9)
    ]
    link, received = Link(Wiring(interface, str(adapter.path)), [(0, 0, True), (0, 0, False)], silent=False), []
    link.receive(0)
    with can.Bus(os.ttyname(slave), interface, sleep_after_open=0) as theirs:
        for frame in frames:
            link.send(frame)
            theirs.send(frame)
        time.sleep(0.2)
        os.write(master, os.read(adapter.master, 4096))
        for byte in os.read(master, 4096):
            os.write(adapter.master, bytes([byte]))
            received += link.receive(0)
        adapter.exchange(lambda: received.extend(link.receive(0)) or len(received) == len(frames), b"")
        assert all(theirs.recv(5).equals(frame, None) for frame in frames)
    assert all(ours.equals(frame, None) for ours, frame in zip(received, frames, strict=True))
    link.close()
    os.close(master)
    os.close(slave)


def test_simulate_plays_ten_speed_frames_a_second(adapter, start):
    player = start("simulate", "--duration", "2")
    adapter.exchange(lambda: adapter.received.endswith(b"FF\rC\r"), b"")
    assert player.wait(10) == 0
    assert adapter.received.count(b"T18FEF1008") == 20


@pytest.mark.parametrize("wiring", [("socketcan", "can0"), ("slcan", "/dev/ttyACM0"), ("serial", "/dev/ttyS0")])
def test_simulate_refuses_what_may_be_a_vehicle(wiring):
    assert "dangerous" in refusal("simulate", "--interface", wiring[0], "--channel", wiring[1], "--bitrate", 250_000)


def test_monitor_decodes_and_flags_counter_and_checksum_faults(adapter, start, tmp_path):
    tripcast("simulate", "--duration", 30, "-o", tmp_path / "drive.log")
    sent = [line[-16:] for line in tripcast("replay", tmp_path / "drive.log", "--frames", "-").stdout.splitlines()]
    monitor = start("monitor", "--count", "6", stdout=subprocess.PIPE)
    adapter.exchange(lambda: b"L\r" in adapter.received, b"")
    for payload in (sent[15], sent[16], sent[16], sent[19], "00" + sent[20][2:], sent[20]):
        os.write(adapter.master, f"T18FFA7808{payload}\r".encode())
    lines = monitor.communicate(timeout=20)[0].decode().splitlines()
    assert "counter 15  tracking" in lines[0]
    faults = [line.partition("FAULT: ")[2].split(":")[0] for line in lines]
    assert faults == ["", "", "counter repeated", "counter jumped from 0", "bad checksum", ""]
    assert monitor.returncode == 1
