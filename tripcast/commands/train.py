"""Learns trip classes, snippet classes, the prediction model and the map of each route, from speed alone."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from firmware_bridge.model_store import load_model
from firmware_bridge.printable import printable
from offline_training.settings import OPTION_TYPES, settings_from
from predictor.calibration_id import same_id_other_classes
from predictor.errors import InputError
from predictor.model import Model
from predictor.thresholds import Thresholds
from tripcast.input_options import add_input_options, add_logs, input_options
from tripcast.model_output import check_model_output, write_model
from tripcast.output_checks import check_outputs
from tripcast.terminal import is_standard_output, output_file, paragraph, summary_beside, table

if TYPE_CHECKING:
    from offline_training.training import Training

EXAMPLE = "tripcast train logs/route-12 -o route-12.msgpack --report route-12.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_logs(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write the whole analysis as one page")
    parser.add_argument(
        "--compare", type=Path, action="append", default=[], metavar="CYCLE", help="show this cycle file in the report"
    )
    parser.add_argument(
        "--keep", metavar="OLD_MODEL", help="keep its classes, calibration id and run numbers, and refit the rest"
    )
    features = "paper|pca|NAME,..."
    parser.add_argument("--features", metavar=features, help="what tells trips apart (default: paper)")
    parser.add_argument("--snippet-features", metavar=features, help="the same for snippets (default: paper, or pca)")
    parser.add_argument("--trip-classes", type=int, metavar="N", help="2 to 4 (default: 3)")
    parser.add_argument("--snippet-classes", type=int, metavar="N", help="2 to 4 (default: 3)")
    parser.add_argument("--no-map", action="store_true", help="learn no map; trips end at long idles")
    parser.add_argument("--seed", type=int, metavar="N", help="default: 0")
    parser.add_argument(
        "--calibration-id",
        type=number,
        metavar="N",
        help="16 bits, sent in each frame (default: from the classes)",
    )
    add_input_options(parser)
    group = parser.add_argument_group("thresholds, stored in the model")
    for limit in fields(Thresholds):
        group.add_argument(
            f"--{limit.name.replace('_', '-')}",
            type=type(limit.default),
            metavar="N",
            help=f"{limit.metadata['meaning']} (default: {limit.default})",
        )


def number(text: str) -> int:
    return int(text, 0)


def execute(args: argparse.Namespace) -> None:
    from offline_training.training import train

    given = {name: value for name in OPTION_TYPES if (value := getattr(args, name)) is not None}
    settings = settings_from(given, None if args.keep is None else load_model(args.keep))
    check_outputs([args.report], [args.keep])  # only the model may replace the kept one
    check_outputs([args.output, args.report], [*args.logs, *args.compare, args.dbc])
    check_model_output(args.output, args.logs)
    if args.report:
        from offline_training.report import page

        compared = page.read_cycles(args.compare, settings.thresholds)
    elif args.compare:
        raise InputError("--compare shows a cycle in the report; add --report FILE.html")
    training = train(args.logs, input_options(args), settings)
    _check_replacement(args.output, training.fit.model)
    if args.report:
        with output_file(args.report) as file:
            file.write(page.render(training, printable(args.output.stem), args.logs, compared))
    write_model(training.fit.model, args.output)
    with summary_beside([args.output, args.report]):
        _summarise(training, args.output, args.report)


def _check_replacement(output: Path, model: Model) -> None:
    if is_standard_output(output) or not output.is_file():
        return
    try:
        old = load_model(output)
    except InputError:
        return  # no ECU is tuned for what does not load
    if same_id_other_classes(old, model):
        raise InputError(
            f"{output}: it has calibration id 0x{model.calibration_id:04X} too, but other classes, and an ECU could "
            "not tell the two apart; keep its classes with --keep, or give another --calibration-id"
        )


def _summarise(training: "Training", output: Path, report: Path | None) -> None:
    from offline_training import summary
    from offline_training.cautions import cautions
    from offline_training.routes import map_words

    model = training.fit.model
    paragraph(f"Trained on {model.trained_on}.")
    paragraph(summary.left_out(training))
    paragraph(summary.kept(training))
    print()
    paragraph(summary.map_found(training))
    if model.route_map:
        table(map_words.run_table(model.route_map))
    print(f"\nTrip classes, by {', '.join(model.trips.features)}:")
    for index, description in enumerate(summary.class_descriptions(training)):
        print(f"  {index + 1}: {description}")
    if not model.route_map:
        print()
        paragraph(summary.trip_lengths(training))
    print()
    paragraph(summary.held_out(training))
    for caution in cautions(training):
        print()
        paragraph(f"Warning: {caution}")
    reported = f" The report is {printable(report)}." if report else ""
    print(f"\nWrote {printable(output)}, calibration id 0x{model.calibration_id:04X}.{reported}")
