"""The daemon's start-up, memory and tick."""

import gc
import os
import socket
import subprocess
import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np

from firmware_bridge.bench.route_drive import example_shift
from firmware_bridge.daemon.config import Config
from firmware_bridge.daemon.plan import make_plan
from firmware_bridge.links.port import Frame
from firmware_bridge.speed.j1939_speed import ccvs_data


def start_up(tripcast, *options):
    """Seconds until it tells systemd that it is ready, and peak MB three seconds later. It is on slcan, on a pty."""
    adapter, port = os.openpty()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"{folder}/notify")
        flags = ["--model", "example", "--interface", "slcan", "--channel", os.ttyname(port), "--state-dir", folder]
        began, environment = time.perf_counter(), os.environ | {"NOTIFY_SOCKET": f"{folder}/notify"}
        with subprocess.Popen(
            [tripcast, "run", *flags, *options], env=environment, stderr=subprocess.DEVNULL
        ) as daemon:
            systemd.recv(99)
            ready_s = time.perf_counter() - began
            time.sleep(3)
            peak_kib = int(Path(f"/proc/{daemon.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            daemon.terminate()
    os.close(adapter)
    os.close(port)
    return ready_s, peak_kib * 1024 / 1e6


def tick_ms(model, pause_s):
    """Each tick on the example route, with three senders, from frames in to frames out. A pause cools the caches."""
    logic, times_s = make_plan(Config(model=str(model), interface="virtual", channel="0")).logic, []
    gc.set_threshold(100_000)  # as the command line does
    for second, speed_kmh in enumerate(example_shift(5)[:3000]):
        raw = ccvs_data(speed_kmh)[1:3]
        sent = {0x18FEF100: ccvs_data(speed_kmh), 0x0CFE6CEE: bytes(6) + raw, 0x18FEBF0B: raw + bytes(6)}
        frames = [Frame(identifier, True, data, second - 0.1) for identifier, data in sent.items()]
        time.sleep(pause_s)
        began = time.perf_counter()
        logic.step(frames, [], second)
        times_s.append(time.perf_counter() - began)
    return np.percentile(times_s, [50, 99]) * 1000


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def week_mb():
    """Resident MB after each of seven days of 12 h of synthetic driving, tick by tick."""
    logic, after_day = make_plan(Config(model="example", interface="virtual", channel="0")).logic, []
    payloads = cycle([ccvs_data(speed_kmh) for speed_kmh in example_shift(5)])
    for day in range(7):
        for second in range(day * 86400, day * 86400 + 12 * 3600):
            logic.step([Frame(0x18FEF100, True, next(payloads), second)], [], second)
        after_day.append(resident_mb())
    return after_day
