"""Scores a model on logs beside simple baselines, says whether it is stale, or compares two models."""

import argparse
import json
import logging
from typing import TYPE_CHECKING

from firmware_bridge.model_store import load_model
from firmware_bridge.printable import printable
from predictor.errors import InputError
from tripcast.input_options import add_input_options, add_logs, input_options
from tripcast.terminal import paragraph, table

if TYPE_CHECKING:
    from offline_training.evaluate.checking import Check
    from offline_training.evaluate.comparison import Comparison
    from offline_training.evaluate.evaluation import Evaluation

EXAMPLE = "tripcast evaluate logs/route-12-march --model route-12.msgpack"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_logs(parser)
    parser.add_argument(
        "--model", required=True, action="append", help="a model file, or `example`; give it twice to compare two"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_input_options(parser)


def execute(args: argparse.Namespace) -> None:
    from offline_training.evaluate.checking import check_logs
    from offline_training.evaluate.comparison import Comparison

    if len(args.model) > 2:
        raise InputError(f"--model is given {len(args.model)} times; give it once, or twice to compare two models")
    names = [printable(name) for name in args.model]
    checks = check_logs(args.logs, [load_model(name) for name in args.model], input_options(args))
    comparison = Comparison(*checks) if len(checks) == 2 else None
    for name, check in zip(names, checks, strict=True):
        if check.overlap:
            logging.warning("%s", f"{name}: {check.overlap}" if comparison else check.overlap)
    if args.json:
        print(json.dumps((comparison or checks[0]).figures()))
    elif comparison:
        _show_comparison(comparison, names)
    else:
        _show_check(checks[0])


def _show_check(check: "Check") -> None:
    from offline_training.evaluate import check_words

    paragraph(check_words.class_words(check))
    for words in filter(None, (check_words.place_words(check), check_words.stale_words(check))):
        print()
        paragraph(words)
    if check.evaluation:
        _show_classes(check.evaluation)
    by_run = check.by_run if check.evaluation else {}
    for name, parts in (("run", by_run), ("month", check.by_month), ("folder", check.by_folder)):
        if len(parts) > 1:
            print(f"\nBy {name}")
            table(check_words.part_table(parts))


def _show_classes(evaluation: "Evaluation") -> None:
    from offline_training.evaluate import verdict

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


def _show_comparison(comparison: "Comparison", names: list[str]) -> None:
    from offline_training.evaluate import check_words

    paragraph(check_words.comparison_words(comparison))
    print()
    table(check_words.comparison_table(comparison, names))
    for name, check in zip(names, (comparison.first, comparison.second), strict=True):
        print(f"\n{name}")
        paragraph(f"{check_words.class_words(check)} {check_words.stale_words(check)}")
