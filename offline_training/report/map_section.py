"""The report's view of the map: which runs were found, and how each is usually driven."""

import numpy as np

from offline_training.report.sections import Section, Table
from offline_training.report.style import GREY, INK, Picture, axes, picture
from offline_training.routes import map_words
from offline_training.training import Training
from predictor.place.cells import CELL_M
from predictor.place.route_map import Leg
from predictor.place.usual_driving import usual_speed_kmh, usual_stops

_SIZE = (10.0, 2.3)  # inches
_STOP_COLOUR = "#D55E00"
_DOT_AREA_PER_S = 2.5


def map_sections(training: Training) -> list[Section]:
    """One, or none for a model without a map."""
    if not (route_map := training.fit.model.route_map):
        return []
    paragraphs = [
        map_words.overview(route_map),
        "A route is a closed loop that the logs drive again and again, and a run goes from one of its terminals to "
        "the next. They were found from speed alone, so the runs have numbers and no names: tell them apart by their "
        "lengths and stops. A run that is missing or split in two means that layovers there are short or rare, or "
        "that the bus often waits on the way.",
    ]
    runs = Table("Runs", map_words.run_table(route_map))
    return [Section("The map", paragraphs, [_profile(leg) for leg in route_map.legs], [runs])]


def _profile(leg: Leg) -> Picture:
    plot = axes(f"distance along run {leg.run.number} (km)", "usual speed (km/h)", _SIZE)
    along_km = (np.arange(len(leg.usual_s)) + 0.5) * CELL_M / 1000
    speed_kmh, stops = usual_speed_kmh(leg), usual_stops(leg)
    plot.fill_between(along_km, speed_kmh, color=GREY, alpha=0.2, linewidth=0)
    plot.plot(along_km, speed_kmh, color=INK, linewidth=0.8)
    areas = [_DOT_AREA_PER_S * stop.mean_wait_s for stop in stops]
    plot.scatter(
        along_km[[stop.cell for stop in stops]], [0] * len(stops), areas, _STOP_COLOUR, clip_on=False, zorder=3
    )
    plot.set(xlim=(0, leg.run.length_m / 1000), ylim=(0, None))
    return picture(
        plot,
        f"Run {leg.run.number} of route {leg.route + 1}, with {len(stops)} places where the bus often stops: "
        "bus stops and lights alike. A dot's area is the mean wait there.",
    )
