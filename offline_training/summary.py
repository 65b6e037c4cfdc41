"""What a training run found, in words. The terminal and the report both show these."""

import numpy as np

from offline_training.evaluate.verdict import headline
from offline_training.fit.fitting import MIN_TRIPS_PER_CLASS
from offline_training.routes.map_words import overview
from offline_training.shifts import whole_trips
from offline_training.training import Training
from offline_training.trip_lengths import layover_advice, usual_lengths
from predictor.statistics import STATISTICS


def held_out(training: Training) -> str:
    description, evaluation = training.held_out.description, training.held_out.evaluation
    if evaluation is None:
        return f"The model could not be scored, as {description}. Check it on other logs with `tripcast evaluate`."
    scored = f"Scored on {description} ({evaluation.trips:,} trips), by a model fitted without them"
    scored += ", on the same map." if training.fit.model.route_map else "."
    return f"{scored} {headline(evaluation)}"


def left_out(training: Training) -> str | None:
    why = "depot runs and fragments" if training.fit.model.route_map else "cut off while driving"
    counts = {
        f"partial trips ({why})": sum(t.segment.partial for s in training.shifts for t in s.trips),
        "trips with impossible values (spikes)": int((~training.fit.trips.used).sum()),
        "snippets with impossible values (spikes)": int((~training.fit.snippets.used).sum()),
    }
    parts = [f"{what}: {count:,}" for what, count in counts.items() if count]
    return f"Left out: {'; '.join(parts)}." if parts else None


def map_found(training: Training) -> str:
    route_map = training.fit.model.route_map
    return overview(route_map) if route_map else f"The model has no map, as {training.why_no_map}."


def class_descriptions(training: Training) -> list[str]:
    trips, descriptions = training.fit.trips, []
    for index in range(len(trips.classes)):
        members = trips.statistics[trips.labels == index]
        mean = dict(zip(STATISTICS, members.mean(axis=0), strict=True))
        descriptions.append(
            f"{len(members):,} trips ({len(members) / len(trips.labels):.0%}), {mean['mean_speed']:.1f} km/h on "
            f"average, {mean['mean_running_speed']:.1f} km/h when moving, idle {mean['idle_share']:.0%} of the "
            f"time, {mean['stops_per_km']:.1f} stops per km"
            + ("; too few trips to rely on" if len(members) < MIN_TRIPS_PER_CLASS else "")
        )
    return descriptions


def trip_lengths(training: Training) -> str:
    trips = [trip.segment for trip in whole_trips(training.shifts)]
    lengths_m = np.array([trip.distance_m for trip in trips])
    usual = [f"{length_m / 1000:.1f} km ({count:,} trips)" for length_m, count in usual_lengths(lengths_m) if count > 1]
    model = training.fit.model
    advice = None if model.route_map else layover_advice(training.shifts, model.thresholds)
    return (
        f"Trips are {lengths_m.min() / 1000:.1f} to {lengths_m.max() / 1000:.1f} km long, with a median of "
        f"{np.median(lengths_m) / 1000:.1f} km and {np.median([trip.duration_s for trip in trips]) / 60:.0f} min."
        + (f" The usual lengths: {', '.join(usual)}." if usual else "")
        + (f" {advice}" if advice else "")
    )
