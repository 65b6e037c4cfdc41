"""Inputs for the benchmarks, made once under build/. CAN traffic is synthetic; tables are public data."""

import gzip
import random
import re
import shutil

import can
import numpy as np

from firmware_bridge.bench.route_drive import example_shift
from firmware_bridge.model_store import save_model
from tests.route_scores import shifts_of, trained_on
from tests.support import DATA, ROOT

FOLDER = ROOT / "build" / "bench"
TRAIN, TEST = DATA / "ztbus/route-83/train", DATA / "ztbus/route-83/test"
DBC = """VERSION ""
BO_ 2566844672 CCVS: 8 X
 SG_ WheelBasedVehicleSpeed : 8|16@1+ (0.00390625,0) [0|250.996] "km/h" X
BO_ 180 CAR: 8 X
 SG_ Speed : 47|16@0+ (0.01,0) [0|250] "km/h" X
"""


def made(name, write):
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        write(FOLDER / f"draft-{name}")
        (FOLDER / f"draft-{name}").rename(path)
    return path


def dbc():
    return made("speed.dbc", lambda path: path.write_text(DBC))


def frames(seconds, car=False):
    """700 a second. J1939: CCVS at 10 Hz from two nodes (one "not available"), TCO1 and EBC2 at 50 Hz. Car: 100 Hz."""
    rng, speeds = random.Random(1), example_shift(1)
    pgns = [*range(0xF001, 0xF00A), *range(0xF001, 0xF00A), *range(0xFEE0, 0xFEF0), *range(0xFF10, 0xFF18)]
    others = [
        rng.randrange(0x100, 0x7FF) if car else 0x18000000 | pgn << 8 | rng.choice([0, 3, 11, 39]) for pgn in pgns
    ]
    fixed = [rng.randbytes(3) + b"\xff" * 3 for _ in others]
    for number in range(700 * seconds):
        speed_kmh = speeds[number // 700 % len(speeds)] * (1 + rng.random() / 100)
        raw, rolling = round(speed_kmh * 256).to_bytes(2, "little"), bytes([number // 14 % 250])
        if car and number % 7 == 0:
            identifier, data = 0xB4, bytes(4) + rolling + round(speed_kmh * 100).to_bytes(2) + rolling
        elif not car and number % 70 in (0, 35):
            identifier, data = (
                0x18FEF100 | number % 70,
                b"\xf3" + (b"\xff\xff" if number % 70 else raw) + b"\x10\0\0\0\xff",
            )
        elif not car and number % 14 in (1, 8):
            identifier, data = (0x0CFE6CEE, rolling * 6 + raw) if number % 14 == 1 else (0x18FEBF0B, raw + rolling * 6)
        else:
            identifier, data = others[which := number % len(others)], rng.randbytes(2) + fixed[which]
        yield can.Message(1_700_000_000 + round(number / 700, 6), identifier, not car, data=data, channel=0)


def can_log(suffix, seconds=7200, car=False):
    def write(path):
        if suffix == "log.gz":
            with can_log("log", seconds).open("rb") as plain, gzip.open(path, "wb", 6) as packed:
                shutil.copyfileobj(plain, packed)
        elif suffix == "log":
            with path.open("w") as file:
                for f in frames(seconds, car):
                    file.write(
                        f"({f.timestamp:.6f}) can0 {f.arbitration_id:0{3 if car else 8}X}#{f.data.hex().upper()}\n"
                    )
        else:
            with can.Logger(path) as writer:
                for frame in frames(seconds, car):
                    writer.on_message_received(frame)

    return made(f"{'car' if car else 'bus'}-{seconds}s.{suffix}", write)


def symbolic_asc(seconds=7200):
    """As CANoe writes it with a database loaded: a name in place of each identifier, and the number at the end."""

    def write(path):
        names = {0xFEF1: "CCVS1", 0xFE6C: "TCO1", 0xFEBF: "EBC2"}
        with path.open("w") as file:
            file.write("date Tue Nov 14 10:13:20.000 pm 2023\nbase hex  timestamps absolute\ninternal events logged\n")
            for f in frames(seconds):
                pgn = f.arbitration_id >> 8 & 0xFFFF
                file.write(
                    f"{f.timestamp - 1_700_000_000:11.6f} 1  {names.get(pgn, f'Group_{pgn}'):15} Rx   d 8 "
                    f"{f.data.hex(' ').upper()}  Length = 548000 BitCount = 141 ID = {f.arbitration_id}x\n"
                )

    return made(f"symbolic-{seconds}s.asc", write)


def huge_log():
    """Twelve copies of the two-hour log on later days: 3 GB."""

    def write(path):
        text = can_log("log").read_bytes()
        with path.open("wb") as file:
            for copy in range(12):
                file.write(text.replace(b"(17000", b"(%d" % (17000 + copy)))

    return made("bus-3GB.log", write)


def long_table(dates=False):
    """The 125 test shifts in one table, a day apart: 1.9 million rows."""

    def write(path):
        shifts = [gzip.decompress(path.read_bytes()).decode().split()[1:] for path in sorted(TEST.iterdir())]
        speeds = [row.partition(",")[2] for rows in shifts for row in rows]
        times = np.concatenate([1_600_000_000 + 86400 * day + np.arange(len(rows)) for day, rows in enumerate(shifts)])
        times = times.astype("datetime64[s]").astype(str) if dates else times
        path.write_text("time,speed_mps\n" + "".join(f"{t},{v}\n" for t, v in zip(times.tolist(), speeds, strict=True)))

    return made(f"long{'-dated' * dates}.csv", write)


def table_with_date_apart():
    """The same rows, with the speed between the date and the time of day."""

    def write(path):
        rows = (re.split("[T,]", line) for line in long_table(dates=True).read_text().split()[1:])
        path.write_text("date,speed_mps,time\n" + "".join(f"{date},{speed},{time}\n" for date, time, speed in rows))

    return made("long-date-apart.csv", write)


def ten_times_train():
    """Ten copies of the training shifts, each three years later and with speeds scaled by up to 2 %."""

    def write(folder):
        folder.mkdir(exist_ok=True)
        for shift in TRAIN.iterdir():
            time_s, speed = np.loadtxt(shift, delimiter=",", skiprows=1).T
            for copy in range(10):
                rows = zip(
                    (time_s + copy * 10**8).astype(int).tolist(), (speed * (0.98 + copy / 250)).tolist(), strict=True
                )
                text = "time_s,speed_mps\n" + "".join(f"{t},{v:.7g}\n" for t, v in rows)
                (folder / f"{copy}-{shift.name}").write_bytes(gzip.compress(text.encode(), 3))

    return made("ten-times", write)


def four_routes():
    """A model of routes 83, 72, 33 and N4: 87 km of loop."""
    path = FOLDER / "four-routes.msgpack"
    if not path.exists():
        others = shifts_of("other-routes/72", "other-routes/33", "other-routes/N4")
        save_model(trained_on(shifts_of("route-83/train")[-20:] + others), path)
    return path
