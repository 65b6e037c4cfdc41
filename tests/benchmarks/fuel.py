"""Simulated fuel on the public shifts: python -m tests.benchmarks.fuel [83] [72] [speed] [seed] [time]"""

import csv
import sys
import time
from collections import Counter
from dataclasses import replace
from tempfile import TemporaryDirectory

import tripcast
from offline_training.fuel.calibration import calibrate
from offline_training.fuel.ledger import settle
from offline_training.fuel.optimum import levels_for, optimal_points
from offline_training.fuel.plant import plant_of
from offline_training.fuel.strategies import Strategy
from offline_training.fuel.vehicle import load_vehicle
from tests.support import DATA, ROOT
from tests.support import tripcast as command

ZTBUS = DATA / "ztbus"
TRAIN, TEST = (sorted((ZTBUS / "with-power/route-83" / part).glob("*")) for part in ("train", "test"))
VEHICLES = ("supercapacitor", "small-battery", "large-battery", "plug-in")
COLUMNS = (
    *("Vehicle", "Baseline, l/100 km", "Rules", "By class", "By true class", "With the target", "Its 95 % interval"),
    *("Baseline over the optimum", "Target over the optimum", "Optimum on twice the grid"),
)


def run_to_milchbuck(model, logs):
    """The model's number for it, from the operator's stop names."""
    with (ZTBUS / "runs.csv").open() as file:
        runs = [row for row in csv.DictReader(file) if row["to"] == "Milchbuck"]
    votes = Counter()
    for log in logs[:5]:
        middles_s = {(int(r["first_s"]) + int(r["last_s"])) // 2 for r in runs if r["file"].endswith(log.name)}
        for block in tripcast.replay(log, model):
            votes.update(run for s, run in zip(block.samples.second, block.places.run, strict=True) if s in middles_s)
    del votes[0]
    return int(votes.most_common(1)[0][0])


def finer_optimum(calibration):
    plant, table = plant_of(calibration.vehicle)
    fuel_g = sum(
        settle(plant, table, duty, optimal_points(plant, table, duty.net_kw, 2 * levels_for(plant))).fuel_g
        for duty in calibration.scoring.duties
    )
    return fuel_g / sum(ledger.fuel_g for ledger in calibration.ledgers[Strategy.OPTIMUM]) - 1


def savings(title, model, tuning, scoring, seed=0):
    print(f"\n{title}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in VEHICLES:
        vehicle = load_vehicle(ROOT / "vehicles" / f"{name}.toml")
        if vehicle.charging:
            vehicle = replace(
                vehicle, charging=replace(vehicle.charging, after_runs=(run_to_milchbuck(model, tuning),))
            )
        calibration = calibrate(tuning, model, vehicle, scoring, seed=seed)
        rules, baseline, by_class, by_true_class, target, _ = (calibration.outcomes[each] for each in Strategy)
        cells = [
            name,
            f"{baseline.litres_per_100_km:.1f}",
            *(f"{100 * outcome.saving:.2f} %" for outcome in (rules, by_class, by_true_class, target)),
            "{:.2f} to {:.2f}".format(*(100 * end for end in target.saving_interval)),
            *(f"{100 * outcome.over_optimum:.2f} %" for outcome in (baseline, target)),
            f"{100 * finer_optimum(calibration):.3f} %",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nTuned on {calibration.tuning.hours:.0f} h, scored on {calibration.scoring.hours:.0f} h.")


def route_83():
    savings("Route 83", tripcast.load_model("example"), TRAIN, TEST)


def another_seed():
    savings("Route 83 with another seed", tripcast.load_model("example"), TRAIN, TEST, seed=1)


def route_72():
    shifts = sorted((ZTBUS / "with-power/route-72").glob("*"), key=lambda log: log.name.partition("_")[2])
    savings(
        "Route 72: the first 10 shifts, scored on the later 5", tripcast.train(*shifts[:10]), shifts[:10], shifts[10:]
    )


def speed_alone():
    without_power = [ZTBUS / "route-83/train" / log.name for log in TRAIN]
    savings("Route 83 from speed alone, scored on measured power", tripcast.load_model("example"), without_power, TEST)


def seconds():
    print("\n| Shifts | Seconds |\n|---|---|")
    options = ["--model", "example", "--vehicle", ROOT / "vehicles/supercapacitor.toml"]
    for logs in (TRAIN[:16], TRAIN, sorted((ZTBUS / "route-83/train").glob("*"))):
        with TemporaryDirectory() as folder:
            began = time.perf_counter()
            command("calibrate", *logs, *options, "-o", f"{folder}/model", env=None)
            print(f"| {len(logs)} | {time.perf_counter() - began:.0f} |")


if __name__ == "__main__":
    parts = {"83": route_83, "72": route_72, "speed": speed_alone, "seed": another_seed, "time": seconds}
    for part in sys.argv[1:] or parts:
        parts[part]()
