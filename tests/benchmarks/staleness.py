"""False alarms and misses of the staleness check, on real shifts: python -m tests.benchmarks.staleness [tuning]"""

import sys
from functools import partial

import numpy as np

from firmware_bridge.logs.findings import Findings
from firmware_bridge.model_store import load_model
from firmware_bridge.speed.source import InputOptions
from offline_training.settings import Settings
from offline_training.shifts import in_blocks, read_shifts
from offline_training.training import learn_model
from predictor.estimator import Estimator, Method
from predictor.logbook import Driving, Logbook
from predictor.staleness import signs_of_staleness
from predictor.thresholds import Thresholds
from tests.altered_shifts import cut_short, extended, layover_moved, slower
from tests.driving import MAPLESS
from tests.support import DATA, samples_of

WINDOWS = (1, 3, 10, 30)  # shifts in a row
ALTERED = 30  # the latest shifts


def shifts_in(folder):
    return [shift.samples for shift in read_shifts([DATA / "ztbus" / folder], InputOptions(), Thresholds(), Findings())]


def driving_of(model, samples):
    estimator, logbook, driving = Estimator(model, Method.PAPER), Logbook(model), Driving.none(model)
    for block in in_blocks(samples):
        logbook.note(estimator.feed(block), driving)
    logbook.note_trips(estimator.finish()[0], driving)
    return driving


def show(what, model, shifts):
    driven, flagged = [driving_of(model, samples) for samples in shifts], []
    for size in (size for size in WINDOWS if size <= len(driven)):
        windows = [Driving.total(driven[first : first + size]) for first in range(len(driven) - size + 1)]
        flagged.append(f"{size}: {sum(bool(signs_of_staleness(model, w)) for w in windows)}/{len(windows)}")
    kinds = dict.fromkeys(sign.kind.value for sign in signs_of_staleness(model, Driving.total(driven)))
    print(f"  {what:28} {'  '.join(flagged):48} all {len(driven)}: {', '.join(kinds) or 'quiet'}", flush=True)


def measure(name, model, later, terminals):
    print(f"{name}, {'with' if model.route_map else 'without'} a map; windows flagged, by their size")
    show("as driven", model, later)
    changes = {"15% slower": partial(slower, factor=1.15)}
    if not model.route_map:
        changes["20% slower"] = partial(slower, factor=1.2)
    elif terminals:
        for alter, run, metres in (
            (layover_moved, 1, -300),
            (layover_moved, 2, 300),
            (cut_short, 1, 400),
            (extended, 2, 400),
        ):
            changes[f"{alter.__name__} {metres} m, run {run}"] = partial(alter, model=model, run=run, metres=metres)
    for what, change in changes.items():
        show(what, model, [samples_of(change(np.nan_to_num(samples.speed_kmh))) for samples in later[-ALTERED:]])


def tuning():
    route_83, route_72 = shifts_in("route-83/train"), shifts_in("other-routes/72")
    for name, trained, later, terminals in (
        ("Route 83, the first 80 shifts", route_83[:80], route_83[80:], False),
        ("Route 83, 20 shifts", route_83[110:130], route_83[130:], False),
        ("Route 83, 10 shifts", route_83[40:50], route_83[50:], False),
        ("Route 72, 9 shifts", route_72[:9], route_72[9:], True),
    ):
        for no_map in (False, True):
            measure(name, learn_model(trained, Settings(no_map=no_map)), later, terminals)


def report():
    later = shifts_in("route-83/test")
    measure("The example model", load_model("example"), later, terminals=True)
    measure("That of release 0.1.0", load_model(MAPLESS), later, terminals=False)


if __name__ == "__main__":
    (tuning if sys.argv[1:] == ["tuning"] else report)()
