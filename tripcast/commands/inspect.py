"""Shows what a model holds."""

import argparse
import json
from dataclasses import asdict

from firmware_bridge.model_store import load_model
from offline_training.routes import map_words
from predictor.arrays import Floats
from predictor.formats import model_writer
from predictor.statistics import RATIOS
from tripcast.terminal import paragraph, table

EXAMPLE = "tripcast inspect example"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or `example`")
    parser.add_argument("--json", action="store_true", help="print all of it as JSON")


def execute(args: argparse.Namespace) -> None:
    model = load_model(args.model)
    if args.json:
        print(json.dumps(model_writer.content(model)))
        return
    paragraph(f"Calibration id 0x{model.calibration_id:04X}. Trained on {model.trained_on}.")
    if model.route_map:
        plan = "It has a charge plan." if model.charge_plan else "`tripcast calibrate` can add a charge plan."
        paragraph(f"{map_words.overview(model.route_map)} {plan}")
        table(map_words.run_table(model.route_map))
    else:
        paragraph("The model has no map.")
    paragraph("Thresholds: " + ", ".join(f"{name}={value:g}" for name, value in asdict(model.thresholds).items()))
    for level, classes in (("Trip", model.trips), ("Snippet", model.snippets)):
        titles = [f"{name} {RATIOS[name].unit}".strip() for name in classes.features]
        rows = _numbered("class", classes.centroids) | {
            "minimum": classes.minimum,
            "maximum": classes.maximum,
        }
        _show(f"{level} centroids", titles, rows)
    trips, snippets = (list(_numbered("class", classes.centroids)) for classes in (model.trips, model.snippets))
    _show(
        "Class of the next trip",
        trips,
        {"shift's first": model.initial} | _numbered("after class", model.transition),
    )
    _show("Class of a snippet", snippets, _numbered("in a trip of class", model.emission))


def _numbered(label: str, rows: Floats) -> dict[str, Floats]:
    return {f"{label} {number}": row for number, row in enumerate(rows, 1)}


def _show(title: str, columns: list[str], rows: dict[str, Floats]) -> None:
    print(f"\n{title}")
    table([["", *columns], *([label, *(f"{value:.3f}" for value in row)] for label, row in rows.items())])
