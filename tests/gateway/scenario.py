"""The daemon on a real vcan, watched through can-utils alone. Needs root, and only the standard library.

With --systemd it installs the service on this machine and changes its clock, so use that only in a guest.
"""

import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
from itertools import groupby, pairwise
from pathlib import Path

JOB = Path(__file__).parent
SYSTEMD = "--systemd" in sys.argv
BUS = "vcan0" if SYSTEMD else "vcantripcast"
STATE = Path("/var/lib/tripcast") if SYSTEMD else JOB / "state"
CONFIG = Path("/etc/tripcast/tripcast.toml") if SYSTEMD else JOB / "tripcast.toml"
WIRING = f'interface = "socketcan"\nchannel = "{BUS}"\n'
SETTINGS = f'model = "{CONFIG.with_name("released.msgpack")}"\n{WIRING}'  # a model of release 0.1.0, without a map
OLD_RELEASE = JOB / "0.1.0"
NO_SPEED, TRACKING = 0, 2
WITH_SPEED = (1, TRACKING)  # a speed that never changes ends up as unfamiliar
ROUTE = "18FFA880#"
CLAIM = "18EEFF80#"
STILL_SURE_S = 13  # after 15 s without speed the bus may have moved, and must confirm its place by driving
daemon = None


def sh(command):
    done = subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=JOB)
    assert done.returncode == 0, f"{command}: {done.stdout}"
    return done.stdout.strip()


def until(condition, seconds=180):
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


class RouteDriver(threading.Thread):
    """Plays the drive along the example model's route, and can wait at a stop for as long as it is told to."""

    def __init__(self):
        super().__init__(daemon=True)
        self.wait_at_stop = self._done = False
        self.waited_s = 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done = True
        self.join()

    def run(self):
        payloads = [bytes.fromhex(line.split("#")[1]) for line in (JOB / "route.log").read_text().splitlines()]
        with socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW) as bus:
            bus.bind((BUS,))
            index, due_s = 0, time.monotonic()
            while not self._done and index < len(payloads):
                bus.send(struct.pack("=IB3x8s", socket.CAN_EFF_FLAG | 0x18FEF100, 8, payloads[index]))
                if self.wait_at_stop and payloads[index][1:3] == bytes(2):
                    self.waited_s += 0.1
                else:
                    index, self.waited_s = index + 1, 0
                due_s += 0.1
                time.sleep(max(0, due_s - time.monotonic()))


def candump():
    return Background(f"candump -D -L any,18FFA780:1FFFFFFF,{ROUTE[:-1]}:1FFFFFFF,{CLAIM[:-1]}:1FFFFFFF")


def cruising():
    return Background(f"cangen {BUS} -g 100 -i -e -I 18FEF100 -L 8 -D FF001EFFFFFFFFFF")


def published(text):
    """(time, trip class, status, snippet class, counter) of each frame in a candump log."""
    frames = [(line[1:].split(")")[0], line.split("#")[1]) for line in text.splitlines() if " 18FFA780#" in line]
    return [(float(t), (b := bytes.fromhex(data))[0] & 7, b[0] >> 3 & 3, b[0] >> 5, b[4] >> 4) for t, data in frames]


def places(text):
    """(run, metres to the terminal) of each route frame in a candump log, or None where the bus is not located."""
    payloads = [bytes.fromhex(line.split("#")[1]) for line in text.splitlines() if ROUTE in line]
    return [None if data[0] == 255 else (data[0], 10 * int.from_bytes(data[1:3], "little")) for data in payloads]


def sees(*statuses):
    with candump() as dump:
        until(lambda: any(frame[2] in statuses for frame in published(dump.text())))


def pid():
    return int(sh("systemctl show -P MainPID tripcast")) if SYSTEMD else daemon.pid


def status():
    return json.loads(sh(f"tripcast status --json --state-dir {STATE}"))


def journal_of_this_process():
    return sh(f"journalctl --sync; journalctl _PID={pid()} -o cat")


def replayed_recordings():
    return sh(f"tripcast replay {STATE}/recordings --model {CONFIG.with_name('released.msgpack')}")


def start():
    global daemon
    daemon = subprocess.Popen(["tripcast", "run", "--config", CONFIG, "--state-dir", STATE])


def restart():
    if SYSTEMD:
        sh("systemctl restart tripcast")
    else:
        daemon.terminate()
        daemon.wait()
        start()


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
    shutil.copy(JOB / "released.msgpack", CONFIG.parent)
    CONFIG.write_text(SETTINGS)
    return sh("systemctl restart tripcast")


def it_claims_its_address_when_the_interface_appears():
    with candump() as dump:
        sh(f"systemctl start tripcast-vcan@{BUS}" if SYSTEMD else f"ip link add {BUS} up type vcan")
        until(lambda: published(dump.text()))
        assert CLAIM in dump.text().splitlines()[0]
        assert "carried no frame" in status()["why_no_speed"]
        sh(f"cansend {BUS} 18EAFF21#00EE00")
        until(lambda: dump.text().count(CLAIM) == 2)
    assert "80fef100" in Path("/proc/net/can/rcvlist_fil").read_text(), "the kernel has no filter for CCVS"


def candump_sees_the_classes_that_replay_gives():
    with candump() as dump:
        sh(f"canplayer -I drive.log {BUS}=can0")
        live = published(dump.text())
        assert ROUTE not in dump.text()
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
        sees(*WITH_SPEED)
    assert pid() == before


def it_comes_back_after_link_down_and_up():
    it_comes_back_after(f"ip link set {BUS} down", f"ip link set {BUS} up")


def it_comes_back_after_the_interface_is_deleted_and_made_again():
    it_comes_back_after(f"ip link delete {BUS}", f"ip link add {BUS} up type vcan")


def it_claims_again_after_bus_off_that_ends_with_or_without_a_report():
    """Without one, as from an MCP2515, its own frame going out is the sign."""
    bus_off, report = (f"cansend {BUS} 2000{error_class}#0000000000000000" for error_class in ("0040", "0100"))
    for commands in (f"{bus_off}; {report}", bus_off):
        with candump() as dump:
            until(lambda: published(dump.text()))
            sh(commands)
            until(lambda: CLAIM in dump.text())
    now = status()
    assert (now["links"][f"socketcan {BUS}"], now["pgn_also_from"], now["frames_from_our_address"]) == ("up", {}, 0)


def it_comes_back_after_a_full_transmit_queue():
    sh(f"tc qdisc add dev {BUS} root tbf rate 8bit burst 72 limit 72")
    until(lambda: status()["counters"]["frames_not_sent"] > 0 and "blocked" in status()["links"][f"socketcan {BUS}"])
    it_comes_back_after(f"tc qdisc delete dev {BUS} root")


def it_keeps_its_beat_through_clock_jumps():
    with cruising(), candump() as dump:
        sees(*WITH_SPEED)
        first, started = len(published(dump.text())), time.monotonic()
        for jump in ("-1 day", "+2 days"):
            sh(f"date -s '{jump}'")
            time.sleep(4)
        frames = published(dump.text())[first:]
    assert abs(len(frames) - (time.monotonic() - started)) < 2
    assert {frame[2] for frame in frames} <= set(WITH_SPEED)


def it_resumes_the_trip_after_kill_9():
    saved = STATE / "state.msgpack"
    with cruising():
        driven_m = until(lambda: status()["prediction"]["trip_m"])
        written = saved.stat().st_mtime_ns
        until(lambda: saved.stat().st_mtime_ns != written)
        os.kill(old := pid(), signal.SIGKILL)
    restarted(old)
    sees(NO_SPEED)
    assert status()["prediction"]["trip_m"] >= driven_m


def both_frames_count_down_to_the_terminal_and_the_place_survives_a_restart():
    def place():
        return (places(dump.text()) or [None])[-1]

    def located_at_a_stop():
        driver.wait_at_stop = len(set(places(dump.text())[-120:])) > 10 and place() is not None
        return driver.wait_at_stop and driver.waited_s > 5

    CONFIG.write_text(f'model = "example"\n{WIRING}')
    restart()
    with RouteDriver() as driver, candump() as dump:
        until(located_at_a_stop, 1500)
        run, left_m = before = place()
        seen = list(filter(None, places(dump.text())))
        assert sum(later < earlier for earlier, later in pairwise(seen)) >= 5, seen
        assert abs(len(places(dump.text())) - len(published(dump.text()))) <= 2
        assert abs(status()["prediction"]["place"]["to_terminal_m"] - left_m) <= 10

        restart()
        sees(*WITH_SPEED)
        time.sleep(3)
        with_speed_s = [frame[0] for frame in published(dump.text()) if frame[2] in WITH_SPEED]
        away_s = max(later - earlier for earlier, later in pairwise(with_speed_s))
        print(f"    run {run}, {left_m} m to go; {away_s:.0f} s without speed")
        if away_s <= STILL_SURE_S:
            assert until(place) == before
        else:  # on a slow machine
            driver.wait_at_stop = False
            until(place, 1200)
    CONFIG.write_text(SETTINGS)
    restart()


def the_watchdog_ends_a_hang():
    os.kill(old := pid(), signal.SIGSTOP)
    restarted(old)
    assert "Watchdog timeout" in sh("journalctl -u tripcast")
    sees(NO_SPEED)


def it_reloads_and_records_and_keeps_the_journal_short():
    sh("systemctl reload tripcast")
    until(lambda: "is already running" in sh("journalctl -u tripcast"))
    assert "seconds right" in replayed_recordings()
    journal = sh("journalctl -t tripcast -o cat")
    assert len(journal.splitlines()) < 120, journal
    assert "Traceback" not in journal


def the_serial_drop_in_lets_it_publish_on_a_uart():
    CONFIG.write_text(SETTINGS + 'output_interface = "serial"\noutput_channel = "/dev/ttyS1"\nidentifier = 0x5A0\n')
    sh("install -D -t /etc/systemd/system/tripcast.service.d deploy/serial.conf && systemctl daemon-reload")
    sh("systemctl restart tripcast")
    until(lambda: b"\x08\xa0\x05\x00\x00" in (JOB / "uart.bin").read_bytes())
    print("   ", sh("systemd-analyze security --threshold=15 tripcast").splitlines()[-1])


def tripcast_can_brings_up_the_kernels_slcan_driver_listening_only():
    """That driver cannot restart after bus-off."""
    sh("modprobe slcan")
    port = os.open("/dev/ttyS1", os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
    fcntl.ioctl(port, termios.TIOCSETD, struct.pack("i", 17))  # N_SLCAN
    sh("cp deploy/can0.conf /etc/tripcast/ && systemctl start tripcast-can@can0")
    shown = sh("ip -details link show can0")
    assert all(part in shown for part in (",UP", "<LISTEN-ONLY>", "bitrate 250000")), shown
    until(lambda: b"S5\rL\r" in (JOB / "uart.bin").read_bytes())
    sh("systemctl stop tripcast-can@can0")
    os.close(port)


def it_is_removed_leaving_the_data():
    sh("deploy/install.sh --remove")
    assert not Path("/opt/tripcast").exists()
    assert pid() == 0
    assert CONFIG.exists() and list((STATE / "recordings").iterdir())


def it_takes_over_from_a_running_0_1_0_with_its_model_state_and_recordings():
    sh(f"rm -r {STATE}/*")
    CONFIG.write_text(SETTINGS)
    sh(f"{OLD_RELEASE}/deploy/install.sh --wheels {OLD_RELEASE}/wheels")
    with cruising(), candump() as dump:
        (recording,) = until(lambda: list(STATE.glob("recordings/*.csv")))
        before, recorded = status()["prediction"], recording.read_bytes()
        sh("deploy/install.sh --wheels wheels")
        sees(*WITH_SPEED)
        after = status()["prediction"]
        assert ROUTE not in dump.text()
        until(lambda: len(list(recording.parent.iterdir())) == 2)
    assert "resumed the shift" in journal_of_this_process()
    assert after["calibration_id"] == before["calibration_id"]
    assert after["trip_m"] > before["trip_m"] > 0
    assert recording.read_bytes().startswith(recorded)
    assert {line.count(",") for line in recording.read_text().splitlines()} == {9}
    assert "and 1 more file" in replayed_recordings()


def it_rolls_back_to_0_1_0():
    old_release = sh("readlink /opt/tripcast/previous")
    sh("/opt/tripcast/current/deploy/install.sh --rollback")
    assert old_release in Path(f"/proc/{pid()}/cmdline").read_text()
    with cruising():
        sees(*WITH_SPEED)
    assert "a new shift begins" in journal_of_this_process()
    sh("systemctl stop tripcast")
    assert "and 1 more file" in replayed_recordings()
    assert "Traceback" not in sh("journalctl -t tripcast -o cat")


STEPS = [
    it_installs_and_becomes_active_without_its_interface,
    it_claims_its_address_when_the_interface_appears,
    candump_sees_the_classes_that_replay_gives,
    it_comes_back_after_link_down_and_up,
    it_comes_back_after_the_interface_is_deleted_and_made_again,
    it_claims_again_after_bus_off_that_ends_with_or_without_a_report,
    it_comes_back_after_a_full_transmit_queue,
    it_resumes_the_trip_after_kill_9,
    both_frames_count_down_to_the_terminal_and_the_place_survives_a_restart,
]
SYSTEMD_STEPS = [
    it_keeps_its_beat_through_clock_jumps,
    the_watchdog_ends_a_hang,
    it_reloads_and_records_and_keeps_the_journal_short,
    tripcast_can_brings_up_the_kernels_slcan_driver_listening_only,
    the_serial_drop_in_lets_it_publish_on_a_uart,
    it_is_removed_leaving_the_data,
]
UPGRADE_STEPS = [it_takes_over_from_a_running_0_1_0_with_its_model_state_and_recordings, it_rolls_back_to_0_1_0]

if __name__ == "__main__":
    steps = STEPS + SYSTEMD_STEPS if SYSTEMD else STEPS
    if SYSTEMD and OLD_RELEASE.exists():
        steps += UPGRADE_STEPS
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
    print(f"{len(steps)} passed, 0 failed, {len(STEPS + SYSTEMD_STEPS + UPGRADE_STEPS) - len(steps)} skipped")
