"""Encodes a synthetic shift as J1939 frames and runs it through the real pipeline. Needs no hardware and no data."""

import argparse

from firmware_bridge import model_store
from firmware_bridge.bench.route_drive import example_shift
from firmware_bridge.output import text_lines
from firmware_bridge.output.published_frame import Identifiers
from firmware_bridge.speed.j1939_speed import CCVS_IDENTIFIER, J1939Speed, ccvs_data
from predictor.cutter import Segment
from predictor.estimator import Estimates, Estimator
from predictor.place.places import NO_RUN
from predictor.sampler import Readings, Sampler
from predictor.trip_scores import TripScorer
from tripcast.options import add_method
from tripcast.terminal import clock, paragraph

EXAMPLE = "tripcast demo --seed 7"
_BAR = 10
_LINES_A_TRIP = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the synthetic shift (default: 0)")
    add_method(parser)


def execute(args: argparse.Namespace) -> None:
    model, decoder = model_store.load_model(model_store.EXAMPLE), J1939Speed()
    frames = [ccvs_data(speed_kmh) for speed_kmh in example_shift(args.seed)]
    rows = [(t, *reading) for t, data in enumerate(frames) if (reading := decoder.decode(CCVS_IDENTIFIER, True, data))]
    samples = Sampler(model.thresholds).feed(Readings.from_rows(rows))
    estimates = Estimator(model, args.method).feed(samples)
    paragraph(
        f"A synthetic shift of {clock(len(frames))} along the example model's route (Zurich, route 83) is encoded as "
        "J1939 speed frames. From that speed alone, tripcast finds the bus on the route and counts down to the "
        "terminal. It also forecasts the trip's class: 1 is slow traffic and 3 is free-flowing."
    )

    print(f"\n{'time':>7}  {'':14} {'to the terminal':23} published  belief in class 1, 2, 3")
    for number, result in enumerate(TripScorer().feed(estimates), 1):
        trip = result.segment
        for second, event in sorted(_moments(estimates, trip, number).items()):
            _show(estimates, second, event)
        print(
            f"{clock(trip.last_s + 1):>7}  trip {number} ends after {trip.distance_m / 1000:.1f} km. "
            f"It was class {result.true_class}, as published {result.share_right:.0%} of the time\n"
        )

    second = estimates.trips[-1].segment.last_s - 60
    lines = text_lines.published_lines(estimates, model.calibration_id, Identifiers(), 0).decode().splitlines()
    print("The energy manager gets two frames a second, the class and the place. A minute before the last terminal:")
    print(*(f"  {line}" for line in lines[2 * second : 2 * second + 2]), sep="\n")
    print("\nNext, with a log of your own: tripcast replay LOG")


def _moments(estimates: Estimates, trip: Segment, number: int) -> dict[int, str]:
    """The seconds worth a line, and what happens in each."""
    assert estimates.places
    moments = {trip.first_s + trip.duration_s * step // _LINES_A_TRIP: "" for step in range(1, _LINES_A_TRIP)}
    located = estimates.places.run[trip.first_s : trip.last_s] != NO_RUN
    if located.any():
        moments[trip.first_s + int(located.argmax())] = "bus found"
    return moments | {trip.first_s: f"trip {number} begins"}


def _show(estimates: Estimates, second: int, event: str) -> None:
    assert estimates.places
    run, metres, seconds = (column[second] for column in estimates.places[:3])
    place = "not located" if run == NO_RUN else f"run {run}: {metres / 1000:3.1f} km, {seconds / 60:2.0f} min"
    bars = "  ".join(f"{'#' * round(p * _BAR):.<{_BAR}} {p:4.0%}" for p in estimates.probabilities[second])
    print(f"{clock(second):>7}  {event:14} {place:23} class {estimates.trip_class[second]}    {bars}")
