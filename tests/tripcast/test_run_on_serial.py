"""The real process, in real time, on ptys."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.adapters import SPEED_LINE
from tests.daemon_bench import FRAME, MODEL
from tests.support import TRIPCAST, refusal, tripcast

PATIENCE_S = 60


class Exchange:
    """Talks on the pty, and keeps what comes back."""

    def __init__(self, pty):
        self.pty, self.received = pty, b""

    def until(self, condition, saying=SPEED_LINE):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, self.received
            self.pty.write(saying)
            self.received += self.pty.read(0.1)

    def frames(self):
        lines = [line for line in self.received.split(b"\r")[:-1] if line.startswith(b"T18FFA7808")]
        return [FRAME.decode(bytes.fromhex(line[10:].decode())) for line in lines]

    def until_tracking(self, count):
        self.until(lambda: [frame["Status"] for frame in self.frames()].count("tracking") >= count)


@pytest.fixture
def start(pty):
    processes = []

    def start(command, *flags, **options):
        wiring = ["--interface", "slcan", "--channel", pty.path]
        processes.append(subprocess.Popen([*TRIPCAST, command, *wiring, *flags], stderr=subprocess.PIPE, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def cpu_s(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def test_run_publishes_notifies_systemd_shows_its_status_never_spins_and_saves_on_sigterm(pty, start, tmp_path):
    bus, state = Exchange(pty), tmp_path / "state"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        environment = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify"), "STATE_DIRECTORY": str(state)}
        daemon = start("run", "--model", MODEL, "--bitrate", "250000", env=environment)
        bus.until_tracking(1)
        daemon.send_signal(signal.SIGHUP)
        bus.until_tracking(2)
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
    assert b"C\rS5\rO\rT18EEFF808" in bus.received
    assert [frame["Counter"] for frame in bus.frames()][:2] == [0, 1]
    assert bus.frames()[-1]["TripClass"] in (1, 2, 3)

    asking = subprocess.Popen([*TRIPCAST, "status", "--state-dir", state], stdout=subprocess.PIPE, text=True)
    bus.until(lambda: asking.poll() is not None)
    assert "30.0 km/h from CCVS (PGN 65265) from address 0x00" in asking.communicate()[0]

    pty.unplug()
    before_s, began_s = cpu_s(daemon), time.monotonic()
    time.sleep(1)
    shown = json.loads(tripcast("status", "--json", "--state-dir", state).stdout)
    assert cpu_s(daemon) - before_s < (time.monotonic() - began_s) / 4
    assert shown["pid"] == daemon.pid
    assert shown["links"][f"slcan {pty.path}"].startswith("down")
    assert "no daemon answers" in tripcast("status", "--state-dir", tmp_path / "other", status=1).stderr
    pty.plug()

    daemon.terminate()
    assert daemon.wait(PATIENCE_S) == 0
    assert b"is already running" in daemon.stderr.read()
    assert (state / "state.msgpack").exists()


def test_daemon_loads_neither_python_can_nor_cantools_for_its_own_interfaces(pty):
    """They would be a third of its memory."""
    check = f"run --check --model example --interface slcan --channel {pty.path} --output-channel vcan0".split()
    code = (
        "import sys, firmware_bridge.daemon.loop, tripcast.cli\n"
        f"assert tripcast.cli.main({[*check, '--output-interface', 'socketcan']}) == 0\n"
        "assert not {'can', 'cantools', 'ssl'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_simulate_plays_ten_speed_frames_a_second(pty, start):
    bus, player = Exchange(pty), start("simulate", "--duration", "1")
    bus.until(lambda: player.poll() is not None, b"")
    assert player.returncode == 0
    assert (bus.received + pty.read()).count(b"T18FEF1008") == 10


@pytest.mark.parametrize(
    "flags",
    [
        "--interface socketcan --channel notacan0",
        "--interface socketcan --channel notacan0 --ecu-test",
        "--interface slcan --channel {}/ttyACM0",
        "--interface serial --channel {}/ttyS0",
    ],
)
def test_simulate_refuses_what_may_be_a_vehicle(tmp_path, flags):
    assert "dangerous" in refusal("simulate", *flags.format(tmp_path).split(), "--bitrate", 250_000)


def test_monitor_shows_the_ecu_test_that_simulate_plays_and_sends_nothing(pty, start, tmp_path):
    bus, player = Exchange(pty), start("simulate", "--ecu-test", "--duration", "1", stdout=subprocess.PIPE)
    bus.until(lambda: player.poll() is not None, b"")
    played = bus.received + pty.read()
    assert b"use class 1" in player.stdout.read()

    bus, monitor = Exchange(pty), start("monitor", "--count", "3", stdout=subprocess.PIPE, text=True)
    bus.until(lambda: b"L\r" in bus.received, b"")
    pty.write(played * 2)
    trip, route, repeated = (
        line for line in monitor.communicate(timeout=PATIENCE_S)[0].splitlines() if "counter" in line
    )
    assert "counter  0  tracking    class 1" in trip
    assert "counter  0  not located" in route
    assert repeated.endswith("FAULT: counter repeated")
    assert monitor.returncode == 1
    assert b"T" not in bus.received + pty.read()
