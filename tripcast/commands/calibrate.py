"""Simulates your bus on its logs, tunes its energy manager, and scores the fuel on days that were not tuned on.

Writes the model with a charge plan, from which the daemon publishes ChargeTarget, and prints the gains for the ECU.
"""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from firmware_bridge.model_store import load_model
from firmware_bridge.printable import printable
from tripcast.input_options import add_input_options, add_logs, add_power_options, input_options, power_options
from tripcast.model_output import check_model_output, write_model
from tripcast.output_checks import check_outputs
from tripcast.terminal import output_file, paragraph, summary_beside, table

if TYPE_CHECKING:
    from offline_training.fuel.results import Calibration

EXAMPLE = "tripcast calibrate logs/route-12 --model route-12.msgpack --vehicle bus.toml -o route-12-bus.msgpack"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_logs(parser)
    parser.add_argument("--model", required=True, help="a model file, or `example`")
    parser.add_argument("--vehicle", type=Path, required=True, metavar="BUS.toml", help="its engine and storage")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="NEW_MODEL", help="the model to write")
    parser.add_argument(
        "--score-on",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="LOG",
        help="score on these logs (default: on the last fifth of the days, which are then not tuned on)",
    )
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write the results as one page")
    parser.add_argument("--ecu-header", type=Path, metavar="FILE.h", help="also write the gains as C, for deploy/ecu")
    parser.add_argument("--json", action="store_true", help="print the figures and gains as JSON")
    parser.add_argument("--generations", type=int, metavar="N", help="in each round of tuning (default: 150)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_input_options(parser)
    add_power_options(parser)
    parser.add_argument("--reverse-power", action="store_true", help="for logs in which consumption is negative")


def execute(args: argparse.Namespace) -> None:
    from offline_training.fuel.vehicle import load_vehicle

    outputs = [args.output, args.report, args.ecu_header]
    check_outputs(outputs, [*args.logs, *args.score_on, args.model, args.vehicle, args.dbc])
    check_model_output(args.output, args.logs)
    model, vehicle = load_model(args.model), load_vehicle(args.vehicle)

    # These take a second or two to load, which a mistake in the files above need not wait for.
    from offline_training.fuel.calibration import GENERATIONS, calibrate
    from offline_training.fuel.ecu_header import ecu_header
    from offline_training.fuel.reading import Inputs

    if args.report:
        from offline_training.fuel.report import render
    inputs = Inputs(input_options(args), power_options(args), args.reverse_power)
    generations = GENERATIONS if args.generations is None else args.generations
    calibration = calibrate(args.logs, model, vehicle, args.score_on, inputs, generations, args.seed)

    write_model(calibration.model, args.output)
    if args.ecu_header:
        with output_file(args.ecu_header) as file:
            file.write(ecu_header(calibration).encode())
    if args.report:
        with output_file(args.report) as file:
            file.write(render(calibration))
    with summary_beside(outputs):
        if args.json:
            print(json.dumps(calibration.figures()))
        else:
            _summarise(calibration, args.output)


def _summarise(calibration: "Calibration", output: Path) -> None:
    from offline_training.fuel import verdict

    paragraph(verdict.basis(calibration))
    print(f"\n{verdict.fuel_caption(calibration)}")
    table(verdict.fuel_table(calibration))
    print(f"\n{verdict.gains_caption(calibration)}")
    table(verdict.gains_table(calibration))
    for judgement in (verdict.of_target(calibration), verdict.of_class(calibration)):
        print()
        paragraph(judgement)
    plan = "with its charge plan" if calibration.model.charge_plan else "without a charge plan"
    print(f"\nWrote {printable(output)} {plan}. Its calibration id is still 0x{calibration.model.calibration_id:04X}.")
