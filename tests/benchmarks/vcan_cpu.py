"""CPU time of the daemon and of a plain python-can and cantools loop, side by side on a vcan. Needs root.

The traffic is synthetic: 700 frames a second, of which 110 are CCVS, TCO1 and EBC2.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUS, SECONDS = "vcanbench", 60
PLAIN = """
import can, cantools
speed = cantools.database.load_string('''VERSION ""
BO_ 2566844672 CCVS: 8 X
 SG_ Speed : 8|16@1+ (0.00390625,0) [0|251] "km/h" X
''', "dbc").messages[0]
with can.Bus(interface="socketcan", channel="vcanbench") as bus:
    for frame in bus:
        if frame.arbitration_id == speed.frame_id:
            speed.decode(frame.data)
"""


def cpu_s(process):
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def frames_on_bus():
    return int(Path(f"/sys/class/net/{BUS}/statistics/tx_packets").read_text())


def traffic(path):
    with path.open("w") as file:
        for number in range(700 * SECONDS):
            speed = {0: "0CFE6CEE", 7: "18FEBF0B"}.get(number % 14) or (number % 70 == 1 and "18FEF100")
            identifier = speed or f"18F0{number % 40:02X}00"
            file.write(f"({1e9 + number / 700:.6f}) {BUS} {identifier}#001E1E000000001E\n")


def measure(folder):
    traffic(folder / "traffic.log")
    run = f"-m tripcast run --model example --interface socketcan --channel {BUS} --state-dir {folder}".split()
    processes = [subprocess.Popen([sys.executable, *args]) for args in (run, ["-c", PLAIN])]
    try:
        while Path("/proc/net/can/rcvlist_err").read_text().count(f" {BUS} ") < len(processes):
            assert all(process.poll() is None for process in processes)
            time.sleep(1)
        time.sleep(3)
        before, frames, began = [cpu_s(process) for process in processes], frames_on_bus(), time.monotonic()
        subprocess.run(["canplayer", "-I", folder / "traffic.log"], check=True)
        seconds = time.monotonic() - began
        ours, plain = (cpu_s(process) - cpu for process, cpu in zip(processes, before, strict=True))
    finally:
        for process in processes:
            process.terminate()
            process.wait()
    print(f"{(frames_on_bus() - frames) / seconds:.0f} frames/s for {seconds:.0f} s")
    print(f"tripcast run {ours / seconds:.1%} of a core, plain loop {plain / seconds:.1%}: ratio {ours / plain:.2f}")


if __name__ == "__main__":
    subprocess.run(["modprobe", "can-raw"])
    subprocess.run(["ip", "link", "add", BUS, "up", "type", "vcan"], check=True)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch))
    finally:
        subprocess.run(["ip", "link", "delete", BUS], check=True)
