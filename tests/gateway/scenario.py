"""The daemon on a real vcan, watched through can-utils alone. Needs root, and only the standard library.

With --systemd it installs the service on this machine and changes its clock, so use that only in a guest.
"""

import json
import os
import signal
import subprocess
import sys
import time
from itertools import groupby, pairwise
from pathlib import Path

JOB = Path(__file__).parent
SYSTEMD = "--systemd" in sys.argv
BUS = "vcan0" if SYSTEMD else "vcantripcast"
STATE = Path("/var/lib/tripcast") if SYSTEMD else JOB / "state"
CONFIG = Path("/etc/tripcast/tripcast.toml") if SYSTEMD else JOB / "tripcast.toml"
SETTINGS = f'model = "example"\ninterface = "socketcan"\nchannel = "{BUS}"\n'
NO_SPEED, TRACKING = 0, 2
CLAIM = "18EEFF80#"
daemon = None


def sh(command):
    done = subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=JOB)
    assert done.returncode == 0, f"{command}: {done.stdout}"
    return done.stdout.strip()


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.3)
    return value


class Background:
    def __init__(self, command):
        self._path = Path(f"/tmp/tripcast-gateway-{os.getpid()}-{id(self)}")
        with self._path.open("w") as output:
            self._process = subprocess.Popen(command.split(), stdout=output, stderr=subprocess.DEVNULL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._path.unlink()

    def text(self):
        return self._path.read_text().rpartition("\n")[0]


def candump():
    return Background(f"candump -D -L any,18FFA780:1FFFFFFF,{CLAIM[:-1]}:1FFFFFFF")


def cruising():
    return Background(f"cangen {BUS} -g 100 -i -e -I 18FEF100 -L 8 -D FF001EFFFFFFFFFF")


def published(text):
    """(time, trip class, status, snippet class, counter) of each frame in a candump log."""
    frames = [(line[1:].split(")")[0], line.split("#")[1]) for line in text.splitlines() if " 18FFA780#" in line]
    return [(float(t), (b := bytes.fromhex(data))[0] & 7, b[0] >> 3 & 3, b[0] >> 5, b[4] >> 4) for t, data in frames]


def sees(status):
    with candump() as dump:
        until(lambda: status in [frame[2] for frame in published(dump.text())])


def pid():
    return int(sh("systemctl show -P MainPID tripcast")) if SYSTEMD else daemon.pid


def status():
    return json.loads(sh(f"tripcast status --json --state-dir {STATE}"))


def start():
    global daemon
    daemon = subprocess.Popen(["tripcast", "run", "--config", CONFIG, "--state-dir", STATE])


def restarted(old):
    if SYSTEMD:
        until(lambda: pid() not in (0, old) and sh("systemctl show -P ActiveState tripcast") == "active")
    else:
        daemon.wait()
        start()


def it_installs_and_becomes_active_without_its_interface():
    if not SYSTEMD:
        CONFIG.write_text(SETTINGS)
        return start()
    sh("deploy/install.sh --wheels wheels")
    assert sh("systemctl is-active tripcast") == "active"
    assert sh(f"stat -c %u /proc/{pid()}") != "0"
    units = "tripcast.service tripcast-can@can0.service tripcast-vcan@vcan0.service"
    assert sh(f"systemd-analyze verify --recursive-errors=no {units}") == ""
    print("   ", sh("systemd-analyze security --threshold=15 tripcast").splitlines()[-1])
    CONFIG.write_text(SETTINGS)
    return sh("systemctl restart tripcast")


def it_claims_its_address_when_the_interface_appears():
    with candump() as dump:
        sh(f"systemctl start tripcast-vcan@{BUS}" if SYSTEMD else f"ip link add {BUS} up type vcan")
        until(lambda: published(dump.text()))
        assert CLAIM in dump.text().splitlines()[0]
        sh(f"cansend {BUS} 18EAFF21#00EE00")
        until(lambda: dump.text().count(CLAIM) == 2)
    assert "80fef100" in Path("/proc/net/can/rcvlist_fil").read_text(), "the kernel has no filter for CCVS"


def candump_sees_the_classes_that_replay_gives():
    with candump() as dump:
        sh(f"canplayer -I drive.log {BUS}=can0")
        live = published(dump.text())
    expected = published((JOB / "expected.log").read_text())
    ours, replayed = (
        [key for key, _ in groupby(f[1] for f in frames if f[2] == TRACKING)] for frames in (live, expected)
    )
    assert ours == replayed, (ours, replayed)
    assert len(set(ours)) > 1
    assert all((after[4] - before[4]) % 16 == 1 for before, after in pairwise(live))
    assert abs(live[-1][0] - live[0][0] - (len(live) - 1)) < 1
    print(f"    classes {ours} in {len(live)} frames")
    sees(NO_SPEED)


def it_comes_back_after(*commands):
    before = pid()
    for command in commands:
        sh(command)
        time.sleep(3)
    with cruising():
        sees(TRACKING)
    assert pid() == before


def it_comes_back_after_link_down_and_up():
    it_comes_back_after(f"ip link set {BUS} down", f"ip link set {BUS} up")


def it_comes_back_after_the_interface_is_deleted_and_made_again():
    it_comes_back_after(f"ip link delete {BUS}", f"ip link add {BUS} up type vcan")


def it_claims_again_after_bus_off():
    with candump() as dump:
        sh(f"cansend {BUS} 20000040#0000000000000000")
        assert "bus-off" in status()["links"][f"socketcan {BUS}"]
        sh(f"cansend {BUS} 20000100#0000000000000000")
        until(lambda: CLAIM in dump.text())


def it_comes_back_after_a_full_transmit_queue():
    sh(f"tc qdisc add dev {BUS} root tbf rate 8bit burst 72 limit 72")
    until(lambda: status()["counters"]["frames_not_sent"] > 0 and "blocked" in status()["links"][f"socketcan {BUS}"])
    it_comes_back_after(f"tc qdisc delete dev {BUS} root")


def it_keeps_its_beat_through_clock_jumps():
    with cruising(), candump() as dump:
        sees(TRACKING)
        first, started = len(published(dump.text())), time.monotonic()
        for jump in ("-1 day", "+2 days"):
            sh(f"date -s '{jump}'")
            time.sleep(4)
        frames = published(dump.text())[first:]
    assert abs(len(frames) - (time.monotonic() - started)) < 2
    assert {frame[2] for frame in frames} == {TRACKING}


def it_resumes_the_trip_after_kill_9():
    saved = STATE / "state.msgpack"
    with cruising():
        driven_m = until(lambda: status()["prediction"]["trip_m"])
        written = saved.stat().st_mtime_ns
        until(lambda: saved.stat().st_mtime_ns != written)
        os.kill(old := pid(), signal.SIGKILL)
    restarted(old)
    sees(NO_SPEED)
    assert status()["prediction"]["trip_m"] >= driven_m > 500


def the_watchdog_ends_a_hang():
    os.kill(old := pid(), signal.SIGSTOP)
    restarted(old)
    assert "Watchdog timeout" in sh("journalctl -u tripcast")
    sees(NO_SPEED)


def it_reloads_and_records_and_keeps_the_journal_short():
    sh("systemctl reload tripcast")
    until(lambda: "is already running" in sh("journalctl -u tripcast"))
    assert "seconds right" in sh(f"tripcast replay {STATE}/recordings")
    journal = sh("journalctl -t tripcast -o cat")
    assert len(journal.splitlines()) < 80, journal
    assert "Traceback" not in journal


def the_serial_drop_in_lets_it_publish_on_a_uart():
    CONFIG.write_text(SETTINGS + 'output_interface = "serial"\noutput_channel = "/dev/ttyS1"\nidentifier = 0x5A0\n')
    sh("install -D -t /etc/systemd/system/tripcast.service.d deploy/serial.conf && systemctl daemon-reload")
    sh("systemctl restart tripcast")
    until(lambda: b"\x08\xa0\x05\x00\x00" in (JOB / "uart.bin").read_bytes())
    print("   ", sh("systemd-analyze security --threshold=15 tripcast").splitlines()[-1])


def it_upgrades_rolls_back_and_is_removed_leaving_the_data():
    first = sh("readlink /opt/tripcast/current")
    sh("deploy/install.sh --wheels wheels")
    assert sh("readlink /opt/tripcast/current") != first
    sh("deploy/install.sh --rollback")
    assert first in Path(f"/proc/{pid()}/cmdline").read_text()
    sh("deploy/install.sh --remove")
    assert not Path("/opt/tripcast").exists()
    assert pid() == 0
    assert CONFIG.exists() and list((STATE / "recordings").iterdir())


STEPS = [
    it_installs_and_becomes_active_without_its_interface,
    it_claims_its_address_when_the_interface_appears,
    candump_sees_the_classes_that_replay_gives,
    it_comes_back_after_link_down_and_up,
    it_comes_back_after_the_interface_is_deleted_and_made_again,
    it_claims_again_after_bus_off,
    it_comes_back_after_a_full_transmit_queue,
    it_resumes_the_trip_after_kill_9,
]
SYSTEMD_STEPS = [
    it_keeps_its_beat_through_clock_jumps,
    the_watchdog_ends_a_hang,
    it_reloads_and_records_and_keeps_the_journal_short,
    the_serial_drop_in_lets_it_publish_on_a_uart,
    it_upgrades_rolls_back_and_is_removed_leaving_the_data,
]

if __name__ == "__main__":
    steps = STEPS + SYSTEMD_STEPS * SYSTEMD
    try:
        for step in steps:
            began = time.monotonic()
            step()
            print(f"ok  {step.__name__.replace('_', ' ')} ({time.monotonic() - began:.0f} s)", flush=True)
    except BaseException:
        if SYSTEMD:
            print(sh("journalctl -u tripcast -n 60"))
        raise
    finally:
        if daemon:
            daemon.terminate()
            subprocess.run(["ip", "link", "delete", BUS])
    print(f"{len(steps)} passed, 0 failed, {len(STEPS + SYSTEMD_STEPS) - len(steps)} skipped")
