"""The accuracy tables of docs/method.md: python -m tests.benchmarks.accuracy"""

import logging

import numpy as np

from firmware_bridge.logs.findings import Findings
from firmware_bridge.speed.source import InputOptions
from offline_training.evaluate.baselines import BASELINES
from offline_training.evaluate.evaluation import PREDICTORS, evaluate
from offline_training.evaluate.verdict import score_table
from offline_training.settings import Settings
from offline_training.shifts import cut_for, cut_shifts, read_samples
from offline_training.training import learn_model
from predictor.thresholds import Thresholds
from tests.support import DATA


def shifts_in(folder, settings, unit=None):
    recordings = read_samples([DATA / folder], InputOptions(speed_unit=unit), settings.thresholds, Findings())
    return cut_shifts(recordings, settings.thresholds)


def scored(trained, tested, settings):
    model = learn_model([shift.samples for shift in trained], settings)
    return evaluate(cut_for(model, [shift.samples for shift in tested]), model)


def cross_validated(name, shifts, folds, settings):
    parts = [scored([shift for shift in shifts if shift not in fold], fold, settings) for fold in folds]
    hours = [part.hours for part in parts]
    right = {key: np.average([part.scores[key].accuracy for part in parts], weights=hours) for key in PREDICTORS}
    changes = np.average([part.scores["fused"].changes_per_trip for part in parts], weights=[p.trips for p in parts])
    best = max(BASELINES, key=right.get)
    baseline = f"{right[best]:.1%} ({PREDICTORS[best]})"
    row(name, sum(part.trips for part in parts), f"{right['fused']:.1%}", f"{changes:.2f}", baseline, "")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def summary(name, evaluation):
    fused, best = evaluation.scores["fused"], evaluation.scores[evaluation.best_baseline]
    low, high = fused.interval(minus=best)
    baseline = f"{best.accuracy:.1%} ({PREDICTORS[evaluation.best_baseline]})"
    figures = f"{fused.accuracy:.1%}", f"{fused.changes_per_trip:.2f}", baseline
    row(name, evaluation.trips, *figures, f"{100 * low:+.1f} to {100 * high:+.1f}")


if __name__ == "__main__":
    logging.disable()
    usual, phone = Settings(), Settings(thresholds=Thresholds(idle_speed_kmh=4))
    shifts, test = shifts_in("ztbus/route-83/train", usual), shifts_in("ztbus/route-83/test", usual)
    whole = scored(shifts, test, usual)
    for cells in score_table(whole):
        row(*cells)
    print(f"calibration error {whole.calibration.error:.3f}, unfamiliar {whole.unfamiliar_share:.2%}, ", end="")
    print(f"changes with terminals {whole.all_changes_per_trip:.2f}\n")

    folds = [shifts[len(shifts) * n // 5 : len(shifts) * (n + 1) // 5] for n in range(5)]
    cross_validated("Route 83: five-fold cross-validation inside `train`", shifts, folds, usual)
    summary("Route 83: the last 20 training shifts", scored(shifts[-20:], test, usual))
    shifts = shifts_in("ztbus/other-routes/72", usual)
    cross_validated("Route 72: each shift by the other 14", shifts, [[shift] for shift in shifts], usual)
    for name, folder, settings, unit in (
        ("Route 72", "ztbus/other-routes/72", usual, None),
        ("Route N2", "ztbus/other-routes/N2", usual, None),
        ("Seven other Zurich routes together", "ztbus/other-routes", usual, None),
        ("Durgapur", "durgapur", phone, "m/s"),
    ):
        shifts = shifts_in(folder, settings, unit)
        days = sorted({shift.day for shift in shifts})
        earlier = [shift for shift in shifts if shift.day < days[len(days) * 2 // 3]]
        summary(f"{name}: {len(earlier)} shifts", scored(earlier, shifts[len(earlier) :], settings))
