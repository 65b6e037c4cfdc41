"""Scores a model on logs, through the same core as the daemon, beside simple baselines."""

import argparse
import json
import logging
from typing import TYPE_CHECKING, Any

from firmware_bridge.model_store import load_model
from tripcast.input_options import add_input_options, add_logs, input_options
from tripcast.terminal import paragraph, table

if TYPE_CHECKING:
    from offline_training.evaluate.evaluation import Evaluation

EXAMPLE = "tripcast evaluate logs/route-12-march --model route-12.msgpack"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_logs(parser)
    parser.add_argument("--model", required=True, help="a model file, or `example`")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_input_options(parser)


def execute(args: argparse.Namespace) -> None:
    from firmware_bridge.logs.findings import Findings
    from offline_training.evaluate import verdict
    from offline_training.evaluate.evaluation import evaluate
    from offline_training.fit.provenance import overlap
    from offline_training.shifts import cut_for, read_samples

    model = load_model(args.model)
    shifts = cut_for(model, read_samples(args.logs, input_options(args), model.thresholds, Findings()))
    evaluation, warning = evaluate(shifts, model), overlap(shifts, model.trained_on)
    if warning:
        logging.warning(warning)
    if args.json:
        print(json.dumps(_figures(evaluation) | {"overlaps_training_data": warning is not None}))
        return
    paragraph(
        f"Scored {evaluation.trips:,} trips ({evaluation.hours:,.1f} h) in {evaluation.shifts:,} shifts"
        f"{', which overlap the training data' if warning else ''}. {verdict.headline(evaluation)}"
    )
    print("\nSeconds right, also by quarter of the trip (Q1 to Q4), and class changes per trip")
    table(verdict.score_table(evaluation))
    print()
    paragraph(
        f"{verdict.snippet_gain(evaluation)} With those at terminals, fused changes class "
        f"{evaluation.all_changes_per_trip:.2f} times a trip. The status is unfamiliar in "
        f"{evaluation.unfamiliar_share:.2%} of the seconds."
    )
    print("\nWhat fused published, by the class that the trip turned out to have")
    table(verdict.confusion_table(evaluation))
    print(f"\nCalibration of the largest probability: expected error {evaluation.calibration.error:.3f}")
    bins = ([f"{stated:.0%}", f"{right:.0%}", f"{n / 3600:.1f}"] for n, stated, right in evaluation.calibration.bins)
    table([["stated", "right", "hours"], *bins])


def _figures(evaluation: "Evaluation") -> dict[str, Any]:
    fused = evaluation.scores["fused"]
    return {
        "shifts": evaluation.shifts,
        "trips": evaluation.trips,
        "hours": evaluation.hours,
        "predictors": {
            name: {
                "accuracy": score.accuracy,
                "interval": score.interval(),
                "fused_lead_interval": fused.interval(minus=score),
                "balanced_accuracy": score.balanced_accuracy,
                "first_5_minutes": score.early_accuracy,
                "quarters": score.along(4).tolist(),
                "changes_per_trip": score.changes_per_trip,
                "confusion_s": score.confusion[:, 1:].tolist(),
            }
            for name, score in evaluation.scores.items()
        },
        "best_baseline": evaluation.best_baseline,
        "calibration_error": evaluation.calibration.error,
        "calibration": [dict(zip(("seconds", "stated", "right"), b, strict=True)) for b in evaluation.calibration.bins],
        "unfamiliar_share": evaluation.unfamiliar_share,
        "all_changes_per_trip": evaluation.all_changes_per_trip,
    }
