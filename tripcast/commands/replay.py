"""Shows what the daemon would have published for a log. It never touches a bus."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from firmware_bridge.model_store import EXAMPLE as EXAMPLE_MODEL
from firmware_bridge.model_store import load_model
from firmware_bridge.output import text_lines, trip_table
from firmware_bridge.replay import replay
from predictor.statistics import Term
from predictor.trip_scores import TripResult
from tripcast.input_options import add_input_options, input_options
from tripcast.options import add_identifier, add_method, identifiers
from tripcast.output_checks import check_outputs
from tripcast.terminal import clock, is_standard_output, output_file, table

EXAMPLE = "tripcast replay drive.log --model route-12.msgpack --csv drive.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help="a CAN log, a speed table, a folder of them, or -")
    parser.add_argument("--model", help="default: the example model, trained in Zurich")
    add_method(parser)
    parser.add_argument("--csv", type=Path, metavar="FILE|-", help="write a row for each second")
    parser.add_argument("--frames", type=Path, metavar="FILE|-", help="write the published frames as a candump log")
    parser.add_argument("--trips", type=Path, metavar="FILE|-", help="write a row for each trip, with its statistics")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the shift as .png, .svg or .pdf")
    add_identifier(parser)
    add_input_options(parser)


def execute(args: argparse.Namespace) -> None:
    from firmware_bridge.logs.findings import Findings
    from firmware_bridge.logs.recordings import read_recordings

    outputs, frame_identifiers = [args.csv, args.frames, args.trips, args.plot], identifiers(args)
    check_outputs(outputs, [args.log, args.model, args.dbc])
    plot = None
    if args.plot:
        from offline_training.report.shift_plot import ShiftPlot

        plot = ShiftPlot(args.plot)
    model, findings = load_model(args.model or EXAMPLE_MODEL), Findings()
    piped = any(map(is_standard_output, outputs))
    header, counter = text_lines.csv_header(len(model.trips), with_places=model.route_map is not None), 0
    with ExitStack() as stack:
        csv, frames, trips = (path and stack.enter_context(output_file(path)) for path in outputs[:3])
        trips_header = trip_table.HEADER
        for recording in read_recordings([args.log], input_options(args), model.thresholds, findings):
            results: list[TripResult] = []
            span_s: list[int] = []
            for estimates in replay(recording.blocks, model, args.method, results):
                second = estimates.samples.second
                span_s = [span_s[0] if span_s else int(second[0]), int(second[-1])]
                if plot:
                    plot.add(estimates)
                if csv:
                    csv.write(header + text_lines.csv_rows(estimates.samples, estimates))
                    header = b""
                if frames:
                    frames.write(
                        text_lines.published_lines(estimates, model.calibration_id, frame_identifiers, counter)
                    )
                    counter += len(estimates)
            if trips and span_s:
                trips.write(trips_header + trip_table.csv_rows(recording.name, results))
                trips_header = b""
            if plot:
                plot.end_recording(recording.name, results)
            if span_s and not piped:
                _summarise(recording.name, span_s[0], span_s[1], results, mapped=model.route_map is not None)
        if plot:
            plot.save(model)
    notes = [f"speed from {source}: {seconds:,} s" for source, seconds in findings.sources.most_common()]
    print(*notes, sep="\n", file=sys.stderr if piped else sys.stdout)
    if args.model is None:
        print("tripcast: used the example model (Zurich, route 83); give your own with --model", file=sys.stderr)


def _summarise(name: str, first_s: int, last_s: int, results: list[TripResult], mapped: bool) -> None:
    trips = f"{len(results)} trips" if len(results) > 1 else f"{len(results) or 'no'} trip"
    print(f"{name}: {clock(last_s - first_s + 1)}, {trips}")
    rows = [
        [
            f"{number} (partial)" if result.segment.partial else number,
            *([result.segment.run or "-"] if mapped else []),
            clock(result.segment.first_s - first_s),
            clock(result.segment.duration_s),
            f"{result.segment.distance_m / 1000:.2f}",
            f"{3.6 * result.segment.distance_m / result.segment.sums[Term.KNOWN]:.1f}",
            len(result.snippets),
            result.true_class,
            "-" if result.segment.partial else f"{result.share_right:.0%}",
            result.class_changes,
        ]
        for number, result in enumerate(results, 1)
    ]
    if rows:
        titles = ["start", "lasts", "km", "km/h", "snippets", "class", "seconds right", "changes"]
        table([["trip", *(["run"] if mapped else []), *titles], *rows])
