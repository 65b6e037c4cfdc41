"""Learns trip classes, snippet classes, the prediction model and the map of each route, from speed alone."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from firmware_bridge.printable import printable
from offline_training.settings import Settings
from predictor import model_file
from predictor.errors import InputError
from predictor.thresholds import Thresholds
from tripcast.input_options import add_input_options, add_logs, input_options
from tripcast.output_checks import check_outputs, may_be_a_log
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
    features = "paper|pca|NAME,..."
    parser.add_argument("--features", default="paper", metavar=features, help="what tells trips apart (default: paper)")
    parser.add_argument("--snippet-features", metavar=features, help="the same for snippets (default: paper, or pca)")
    parser.add_argument("--trip-classes", type=int, default=3, metavar="N", help="2 to 4 (default: 3)")
    parser.add_argument("--snippet-classes", type=int, default=3, metavar="N", help="2 to 4 (default: 3)")
    parser.add_argument("--no-map", action="store_true", help="learn no map; trips end at long idles")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument(
        "--calibration-id",
        type=number,
        metavar="N",
        help="16 bits, sent in each frame (default: the model's hash)",
    )
    add_input_options(parser)
    group = parser.add_argument_group("thresholds, stored in the model")
    for limit in fields(Thresholds):
        group.add_argument(
            f"--{limit.name.replace('_', '-')}",
            type=type(limit.default),
            default=limit.default,
            metavar="N",
            help=f"{limit.metadata['meaning']} (default: %(default)s)",
        )


def number(text: str) -> int:
    return int(text, 0)


def execute(args: argparse.Namespace) -> None:
    from firmware_bridge.model_store import save_model
    from offline_training.training import train

    args.thresholds = Thresholds(**{limit.name: getattr(args, limit.name) for limit in fields(Thresholds)})
    settings = Settings(**{setting.name: getattr(args, setting.name) for setting in fields(Settings)})
    check_outputs([args.output, args.report], [*args.logs, *args.compare, args.dbc])
    if is_standard_output(args.output) and sys.stdout.isatty():
        raise InputError("a model is not text; give -o a file, or redirect standard output")
    if args.output.suffix and args.output.suffix in {log.suffix for log in args.logs} and may_be_a_log(args.output):
        # As after `train -o logs/*`.
        raise InputError(f"{args.output}: this looks like one of the logs; give the model another name")
    if args.report:
        from offline_training.report import page

        compared = page.read_cycles(args.compare, settings.thresholds)
    elif args.compare:
        raise InputError("--compare shows a cycle in the report; add --report FILE.html")
    training = train(args.logs, input_options(args), settings)
    if args.report:
        with output_file(args.report) as file:
            file.write(page.render(training, printable(args.output.stem), args.logs, compared))
    if is_standard_output(args.output):
        sys.stdout.buffer.write(model_file.pack(training.fit.model))
    else:
        save_model(training.fit.model, args.output)
    with summary_beside([args.output, args.report]):
        _summarise(training, args.output, args.report)


def _summarise(training: "Training", output: Path, report: Path | None) -> None:
    from offline_training import summary
    from offline_training.routes import map_words

    model = training.fit.model
    paragraph(f"Trained on {model.trained_on}.")
    paragraph(summary.left_out(training))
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
    reported = f" The report is {printable(report)}." if report else ""
    print(f"\nWrote {printable(output)}, calibration id 0x{model.calibration_id:04X}.{reported}")
