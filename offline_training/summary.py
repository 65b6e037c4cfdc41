"""What a training run found, in words. The terminal and the report both show these."""

from collections.abc import Sequence

import numpy as np

from offline_training.evaluate.verdict import headline
from offline_training.routes.map_words import overview
from offline_training.shifts import whole_trips
from offline_training.training import Training
from offline_training.trip_lengths import usual_lengths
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
    }
    for level, clustering in (("trips", training.fit.trips), ("snippets", training.fit.snippets)):
        counts[f"{level} with impossible values (spikes)"] = int((~clustering.used).sum()) - clustering.odd
        counts[f"odd {level}, too few for a class of their own"] = clustering.odd
    parts = [f"{what}: {count:,}" for what, count in counts.items() if count]
    return f"Left out: {'; '.join(parts)}." if parts else None


def map_found(training: Training) -> str:
    route_map = training.fit.model.route_map
    return overview(route_map) if route_map else f"The model has no map, as {training.why_no_map}."


def kept(training: Training) -> str | None:
    if not (old := training.old):
        return None
    model, runs = training.fit.model, training.runs
    sentences = [f"Kept the classes, the thresholds and calibration id 0x{old.calibration_id:04X}."]
    if runs.kept:
        sentences.append(f"Kept the numbers of {named_runs(runs.kept)}.")
    if runs.added:
        sentences.append(f"New on the map: {named_runs(runs.added)}.")
    if model.charge_plan:
        sentences.append(f"Carried over the charge plan of {named_runs(sorted(model.charge_plan.percent))}.")
    before, now = (" / ".join(f"{share:.0%}" for share in each.trained_on.class_shares) for each in (old, model))
    sentences.append(f"The classes' shares of the time in trips were {before}, and are now {now}.")
    return " ".join(sentences)


def named_runs(numbers: Sequence[int]) -> str:
    return f"{'run' if len(numbers) == 1 else 'runs'} {', '.join(map(str, numbers))}"


def class_descriptions(training: Training) -> list[str]:
    trips, descriptions = training.fit.trips, []
    for index in range(len(trips.classes)):
        members = trips.statistics[trips.labels == index]
        if not len(members):
            descriptions.append("no trip in these logs")
            continue
        mean = dict(zip(STATISTICS, members.mean(axis=0), strict=True))
        descriptions.append(
            f"{len(members):,} trips ({len(members) / len(trips.labels):.0%}), {mean['mean_speed']:.1f} km/h on "
            f"average, {mean['mean_running_speed']:.1f} km/h when moving, idle {mean['idle_share']:.0%} of the "
            f"time, {mean['stops_per_km']:.1f} stops per km"
        )
    return descriptions


def trip_lengths(training: Training) -> str:
    trips = [trip.segment for trip in whole_trips(training.shifts)]
    lengths_m = np.array([trip.distance_m for trip in trips])
    usual = [f"{length_m / 1000:.1f} km ({count:,} trips)" for length_m, count in usual_lengths(lengths_m) if count > 1]
    return (
        f"Trips are {lengths_m.min() / 1000:.1f} to {lengths_m.max() / 1000:.1f} km long, with a median of "
        f"{np.median(lengths_m) / 1000:.1f} km and {np.median([trip.duration_s for trip in trips]) / 60:.0f} min."
        + (f" The usual lengths: {', '.join(usual)}." if usual else "")
    )
