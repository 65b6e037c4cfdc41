"""Builds a driving cycle that stands for a route, or for one of its trip classes, from real snippets."""

import argparse
from pathlib import Path

from firmware_bridge.model_store import load_model
from firmware_bridge.printable import printable
from predictor.errors import InputError
from tripcast.input_options import add_input_options, add_logs, input_options
from tripcast.output_checks import check_outputs
from tripcast.terminal import output_file, paragraph, summary_beside, table

EXAMPLE = "tripcast cycle logs/route-12 --model route-12.msgpack --class 2 -o class-2.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_logs(parser)
    parser.add_argument("--model", required=True, help="a model file, or `example`")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.csv|-")
    parser.add_argument("--class", dest="trip_class", type=int, metavar="N", help="default: the whole route")
    parser.add_argument("--duration", type=int, default=1800, metavar="S", help="met within 2%% (default: 1800)")
    parser.add_argument("--method", choices=("paper", "search"), default="search", help="default: search")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument(
        "--format",
        choices=("tripcast", "fastsim"),
        default="tripcast",
        help="time_s,speed_kmh (default) or cycSecs,cycMps",
    )
    add_input_options(parser)


def execute(args: argparse.Namespace) -> None:
    from firmware_bridge.logs.findings import Findings
    from offline_training.cycles.cycle import DURATIONS_S, build_cycle
    from offline_training.cycles.pool import make_pool
    from offline_training.shifts import cut_for, read_samples

    model = load_model(args.model)
    if args.trip_class not in (None, *range(1, len(model.trips) + 1)):
        raise InputError(f"--class is {args.trip_class}; this model has classes 1 to {len(model.trips)}")
    if args.duration not in DURATIONS_S:
        raise InputError(f"--duration is {args.duration}; it must be from {DURATIONS_S[0]} to {DURATIONS_S[-1]} s")
    if args.seed < 0:
        raise InputError(f"--seed is {args.seed}; it must be 0 or more")
    check_outputs([args.output], [*args.logs, args.model, args.dbc])
    shifts = cut_for(model, read_samples(args.logs, input_options(args), model.thresholds, Findings()))
    pool = make_pool(shifts, model, args.trip_class and args.trip_class - 1)
    cycle = build_cycle(pool, model, args.duration, args.method, args.seed)
    with output_file(args.output) as file:
        file.write(cycle.csv(args.format).encode())
    which = f" of class {args.trip_class}" if args.trip_class else ""
    with summary_beside([args.output]):
        table(cycle.table())
        print()
        paragraph(f"Wrote {printable(args.output)}, which stands for {pool.trips:,} trips{which}: {cycle}")
