"""The warnings about a training run: one list for the terminal, the report and the Python API."""

from collections.abc import Iterator

import numpy as np

from offline_training.fit.clustering import MIN_PER_CLASS, Clustering
from offline_training.report.separation import CLEAR, MOST_POINTS, in_words
from offline_training.summary import named_runs
from offline_training.training import Training
from offline_training.trip_lengths import layover_advice


def cautions(training: Training) -> list[str]:
    fit = training.fit
    found = [*_about_runs(training), *_about_sizes("trip", fit.trips), *_about_sizes("snippet", fit.snippets)]
    if not fit.model.route_map and not training.old:  # a kept model's thresholds cannot change
        found += filter(None, [layover_advice(training.shifts, fit.model.thresholds)])
    if fit.trips.sizes.all() and (silhouette := _mean_silhouette(fit.trips)) < CLEAR:
        found.append(
            f"The separation of the trip classes is {in_words(silhouette)}: they are slices of one continuous range, "
            "so many trips lie near a boundary. Give neighbouring classes similar calibrations."
        )
    return found


def _about_runs(training: Training) -> Iterator[str]:
    model, runs = training.fit.model, training.runs
    if runs.gone:
        yield (
            f"The new model lacks the kept model's {named_runs(runs.gone)}. If buses still drive there, "
            "train again with logs of that route too."
        )
    if reused := [number for number in runs.added if number in runs.gone]:
        yield f"No unused number was left, so another road now has that of {named_runs(reused)}. Check the ECUs."
    if runs.changed:
        yield f"The road or a terminal of {named_runs(runs.changed)} has changed. Check what the ECUs do there."
    if training.old and training.old.charge_plan and model.route_map:
        planned = model.charge_plan.percent if model.charge_plan else {}
        if unplanned := [run.number for run in model.route_map.runs if run.number not in planned]:
            yield f"There is no charge plan for {named_runs(unplanned)}: run `tripcast calibrate` again."
    elif training.old and training.old.charge_plan:
        yield "The charge plan is lost with the map: run `tripcast calibrate` again."


def _about_sizes(level: str, clustering: Clustering) -> Iterator[str]:
    if clustering.sliced:
        yield (
            f"The {level}s form no {len(clustering.classes)} groups of {MIN_PER_CLASS} or more, so the boundaries were "
            f"moved to give each class that many. Add logs, or ask for fewer with --{level}-classes."
        )
    for number, size in enumerate(clustering.sizes, 1):
        if size < MIN_PER_CLASS:
            yield (
                f"Kept {level} class {number} has {size} of these logs' {level}s, too few to learn when it comes. "
                "Add logs that have it, or train new classes without --keep."
            )


def _mean_silhouette(clustering: Clustering) -> float:
    from sklearn.metrics import silhouette_score

    rows = np.random.default_rng(0).permutation(len(clustering.labels))[:MOST_POINTS]
    return float(silhouette_score(clustering.classes.scale(clustering.features[rows]), clustering.labels[rows]))
