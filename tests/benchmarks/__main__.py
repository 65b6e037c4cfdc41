"""Times every command and the Python API beside the alternatives, and prints the tables of docs/benchmarks.md.

Name sections to run only those: logs, commands, fleet, daemon, week.
"""

import compileall
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks import daemon, inputs
from tests.driving import MAPLESS
from tests.support import DATA, ROOT

BIN, HERE, OUT = Path(sys.executable).parent, Path(__file__).parent, inputs.FOLDER / "out"
TRIPCAST = BIN / "tripcast"
LONG_S = 5
# A child's peak memory starts at its parent's, so a small process launches what is measured.
LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn("/bin/sh", ["sh", "-c", f"({sys.argv[1]}) >/dev/null 2>&1"], os.environ), 0)
print(status, time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)
"""


def timed(command, runs=3):
    """The best seconds of a whole process, and the peak MB of its largest."""
    results = []
    for _ in range(runs):
        status, seconds, peak = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, command]).split()
        assert int(status) == 0, command
        results.append((float(seconds), float(peak)))
        if float(seconds) > LONG_S:
            break
    return min(results)


def in_turns(*commands):
    """Each one's best of three rounds. A shared machine has slow spells, which should not all fall on one of them.

    A command that takes many seconds outlasts those, and runs once.
    """
    results = {command: [] for command in commands}
    for _ in range(3):
        for command, earlier in results.items():
            if not earlier or earlier[0][0] < LONG_S:
                earlier.append(timed(command, 1))
    return [min(each) for each in results.values()]


def plain(script):
    """The alternatives do not pay for asammdf either, which python-can loads wherever it is installed."""
    (OUT / "asammdf.py").write_text("raise ImportError")
    return f"export PYTHONPATH={OUT}; {script}"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def logs():
    header("`replay` on", "MB", "Seconds", "Peak MB", "Against", "Its seconds", "Ratio")
    dbc, loop = inputs.dbc(), f"{sys.executable} {HERE / 'plain_reader.py'}"
    names = {"log": "candump log", "log.gz": "gzipped candump", "asc": "ASC", "trc": "TRC", "blf": "BLF"}
    cases = [(name, inputs.can_log(suffix), "", "CCVS") for suffix, name in names.items()]
    cases += [
        ("candump log, 11-bit at 100 Hz", inputs.can_log("log", car=True), f"--dbc {dbc} --signal Speed", "CAR"),
        ("candump log of one minute", inputs.can_log("log", 60), "", "CCVS"),
    ]
    for name, log, options, message in cases:
        rivals = {"`LogReader` loop": f"{loop} {log} {dbc} {message}"}
        if log.suffix == ".log":
            wanted = "0B4#" if options else "18FEF100#"
            rivals["`grep` and `cantools decode`"] = f"grep -F '{wanted}' {log} | {BIN / 'cantools'} decode {dbc}"
        (seconds, peak), *others = in_turns(f"{TRIPCAST} replay {log} {options}", *map(plain, rivals.values()))
        for rival, (theirs, _) in zip(rivals, others, strict=True):
            size = f"{log.stat().st_size / 1e6:,.0f}"
            row(name, size, f"{seconds:.2f}", f"{peak:.0f}", rival, f"{theirs:.2f}", f"{theirs / seconds:.1f}x")
    # python-can cannot read a log with symbolic names.
    alone = {"ASC with symbolic names": inputs.symbolic_asc(), "twelve candump logs in one": inputs.huge_log()}
    for name, log in alone.items():
        seconds, peak = timed(f"{TRIPCAST} replay {log}")
        row(name, f"{log.stat().st_size / 1e6:,.0f}", f"{seconds:.2f}", f"{peak:.0f}", "", "", "")


def commands():
    header("Command", "Input", "Seconds", "Peak MB", "Million samples a second")

    def show(name, what, command, samples=None):
        seconds, peak = timed(command)
        row(name, what, f"{seconds:.2f}", f"{peak:.0f}", f"{samples / seconds / 1e6:.2f}" if samples else "")

    def api(code):
        return f"{sys.executable} -c \"import tripcast as t; m = t.load_model('example'); {code}\""

    for arguments in ("--help", "train --help", "inspect example", "dbc", "demo"):
        show(f"`{arguments}`", "", f"{TRIPCAST} {arguments}")
    show("`status`", "no daemon", f"{TRIPCAST} status; true")
    show("`run --check`", "", f"{TRIPCAST} run --check --model example --interface virtual --channel 0")
    if not inputs.TRAIN.exists():
        print("\nThe rest needs the public data in ../shared/data.")
        return
    shift, table, other = min(inputs.TEST.iterdir()), inputs.long_table(), inputs.TRAIN.parents[1] / "other-routes/72"
    rows, model = len(table.read_bytes().splitlines()) - 1, "--model example"
    show("`replay`", "one shift", f"{TRIPCAST} replay {shift}")
    show("`replay`", "525 h in one table", f"{TRIPCAST} replay {table}", rows)
    show("`replay`", "the same, without a map", f"{TRIPCAST} replay {table} --model {MAPLESS}", rows)
    show("`replay`", "the same, with four routes", f"{TRIPCAST} replay {table} --model {inputs.four_routes()}", rows)
    show("`replay`", "the same with ISO dates", f"{TRIPCAST} replay {inputs.long_table(dates=True)}", rows)
    show("`replay`", "the same with date and time apart", f"{TRIPCAST} replay {inputs.table_with_date_apart()}", rows)
    show("`replay`", "the same in 125 gzipped files", f"{TRIPCAST} replay {inputs.TEST}", rows)
    show("`replay --csv`", "525 h in one table", f"{TRIPCAST} replay {table} --csv -", rows)
    show("`replay --frames`", "525 h in one table", f"{TRIPCAST} replay {table} --frames -", rows)
    show("`replay --trips`", "525 h in one table", f"{TRIPCAST} replay {table} --trips -", rows)
    show("`replay --plot`", "one shift", f"{TRIPCAST} replay {shift} --plot {OUT}/shift.png")
    show("`evaluate`", "one shift", f"{TRIPCAST} evaluate {shift} {model}")
    show("`evaluate`", "525 h in 125 gzipped files", f"{TRIPCAST} evaluate {inputs.TEST} {model}", rows)
    show("`evaluate`", "525 h in one table", f"{TRIPCAST} evaluate {table} {model}", rows)
    for what, folder in (("route 72, 15 shifts", other), ("route 83, 1,090 h", inputs.TRAIN)):
        show("`train`", what, f"{TRIPCAST} train {folder} -o {OUT}/model")
        show("`train --no-map`", what, f"{TRIPCAST} train {folder} --no-map -o {OUT}/mapless")
        show("`train --keep`", what, f"{TRIPCAST} train {folder} --keep {OUT}/model -o {OUT}/kept")
        show("pandas and scikit-learn script", what, f"{sys.executable} {HERE / 'plain_trainer.py'} {folder}")
        show("`train --report`", what, f"{TRIPCAST} train {folder} -o {OUT}/model --report {OUT}/report.html")
        show("`cycle`", what, f"{TRIPCAST} cycle {folder} --model {OUT}/model -o {OUT}/cycle.csv")
    powered, vehicle = DATA / "ztbus/with-power/route-83/train", DATA / "vehicles/supercapacitor.toml"
    calibrate = f"{TRIPCAST} calibrate {powered} {model} --vehicle {vehicle} -o {OUT}/calibrated"
    show("`calibrate`", "route 83, 65 shifts with power", calibrate)
    show("`simulate --ecu-test -o`", "", f"{TRIPCAST} simulate --ecu-test -o -")
    show("`simulate -o`", "a synthetic shift", f"{TRIPCAST} simulate -o -")
    show("`simulate -o`", "525 h in one table", f"{TRIPCAST} simulate {table} -o -", rows)
    drive = "from firmware_bridge.bench.route_drive import example_shift as s; v = s(0); p = t.Predictor(m); "
    show("API `feed`", "10,000 calls of one speed", api(drive + "[p.feed(x) for x in v.repeat(2)[:10000]]"))
    show("API `feed`", "2 million speeds", api(drive + "[p.feed(v[:8000]) for _ in range(250)]"), 2_000_000)
    show("API `replay`", "one shift", api(f"list(t.replay('{shift}', m))"))
    show("API `replay`", "525 h in one table", api(f"sum(map(len, t.replay('{table}', m)))"), rows)
    show("API `trips`", "one shift", api(f"t.trips('{shift}', m)"))
    show("API `trips`", "525 h in one table", api(f"t.trips('{table}', m)"), rows)
    show("API `evaluate`", "525 h in 125 gzipped files", api(f"t.evaluate('{inputs.TEST}', m)"), rows)
    show("API `train`", "route 72, 15 shifts", api(f"t.train('{other}')"))
    show("API `train`", "route 83, 1,090 h", api(f"t.train('{inputs.TRAIN}')"))


def fleet():
    if inputs.TRAIN.exists():
        seconds, peak = timed(f"{TRIPCAST} train {inputs.ten_times_train()} -o {OUT}/model")
        print(f"\n`train` on ten scaled copies of route 83, 10,895 h, takes {seconds:.1f} s and {peak:,.0f} MB.")


def service():
    header("Daemon", "Measured")
    model = inputs.four_routes() if inputs.TRAIN.exists() else "example"
    python_can, by_dbc = ["--interface", "virtual", "--channel", "0"], ["--dbc", inputs.dbc(), "--signal", "Speed"]
    for wiring, options in (("slcan", []), ("a python-can interface", python_can), ("slcan and a DBC", by_dbc)):
        for name, path in (("no map", MAPLESS), ("a map", model)):
            ready_s, peak = min(daemon.start_up(TRIPCAST, "--model", path, *options) for _ in range(2))
            row(f"Start to ready, and peak memory: {wiring}, {name}", f"{ready_s:.2f} s, {peak:.1f} MB")
    for name, pause_s in (("back to back", 0), ("after 20 ms of sleep", 0.02)):
        row(f"Tick {name}: median, 99th percentile", "{:.2f} ms, {:.2f} ms".format(*daemon.tick_ms(model, pause_s)))


def week():
    first, *_, last = daemon.week_mb()
    print(f"\nResident memory grew by {last - first:.2f} MB from the first day's end to the seventh's.")


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    for package in ("tripcast", "offline_training", "firmware_bridge", "predictor"):
        compileall.compile_dir(ROOT / package, quiet=1)  # as an installed package is
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, {time.strftime('%Y-%m-%d')}")
    sections = {"logs": logs, "commands": commands, "fleet": fleet, "daemon": service, "week": week}
    for name in sys.argv[1:] or sections:
        sections[name]()
