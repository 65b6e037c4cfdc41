"""Encodes a synthetic shift as J1939 frames and runs it through the real pipeline. Needs no hardware and no data."""

import argparse

import numpy as np

from firmware_bridge import model_store
from firmware_bridge.bench.synthetic import synthetic_shift
from firmware_bridge.output import published_frame, text_lines
from firmware_bridge.speed.j1939_speed import CCVS_IDENTIFIER, J1939Speed, ccvs_data
from predictor.estimator import Estimates, Estimator, Status
from predictor.sampler import Readings, Sampler
from predictor.trip_scores import TripScorer
from tripcast.options import add_method
from tripcast.terminal import clock, paragraph

EXAMPLE = "tripcast demo --seed 7"
_BAR = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the synthetic shift (default: 0)")
    add_method(parser)


def execute(args: argparse.Namespace) -> None:
    model, decoder = model_store.load_model(model_store.EXAMPLE), J1939Speed()
    frames = [ccvs_data(speed_kmh) for speed_kmh in synthetic_shift(args.seed)]
    rows = [(t, *reading) for t, data in enumerate(frames) if (reading := decoder.decode(CCVS_IDENTIFIER, True, data))]
    samples = Sampler(model.thresholds).feed(Readings.from_rows(rows))
    estimates = Estimator(model, args.method).feed(samples)
    paragraph(
        f"A synthetic shift of {clock(len(frames))}, encoded as J1939 CCVS frames, goes through the example model "
        "(Zurich, route 83). Class 1 is slow traffic and class 3 is free-flowing."
    )

    print(f"\n{'time':>7}  {'':34} published   belief in class 1, 2, 3")
    for number, trip in enumerate(TripScorer().feed(estimates), 1):
        segment = trip.segment
        _show(estimates, segment.first_s, f"trip {number} begins")
        for count, (snippet, snippet_class) in enumerate(trip.snippets, 1):
            if count % max(1, len(trip.snippets) // 4) == 0:
                event = f"  snippet {count}: {snippet.distance_m:,.0f} m, class {snippet_class}"
                _show(estimates, snippet.last_s + model.thresholds.snippet_idle_s + 1, event)
        print(
            f"{clock(segment.last_s + model.thresholds.trip_idle_s + 1):>7}  trip {number} closes after "
            f"{segment.distance_m / 1000:.1f} km and {len(trip.snippets)} snippets. It was class {trip.true_class}, "
            f"as published {trip.share_right:.0%} of the time\n"
        )

    last = estimates.trips[-1].segment.last_s
    payloads = published_frame.encode(estimates, model.calibration_id, 0)[last : last + 1]
    line = text_lines.candump_lines(np.array([last]), published_frame.DEFAULT_IDENTIFIER, payloads)
    print("The energy manager gets one frame a second. This one ends the last trip:\n ", line.decode().strip())
    print(
        f"  TripClass {estimates.trip_class[last]}, Status {Status(estimates.status[last]).name.lower()}, "
        f"CalibrationId 0x{model.calibration_id:04X}\n\nNext, with a log of your own: tripcast replay LOG"
    )


def _show(estimates: Estimates, second: int, event: str) -> None:
    bars = "  ".join(f"{'#' * round(p * _BAR):.<{_BAR}} {p:4.0%}" for p in estimates.probabilities[second])
    print(f"{clock(second):>7}  {event:34} class {estimates.trip_class[second]}     {bars}")
