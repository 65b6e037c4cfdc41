"""Fits a model to shifts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice

import numpy as np

from offline_training.fit.beliefs import beliefs_along
from offline_training.fit.clustering import MIN_PER_CLASS, Clustering, classify, cluster
from offline_training.fit.counting import Labelled, count_matrices
from offline_training.fit.forecast_learning import learn_forecast
from offline_training.fit.pattern_learning import learn_familiar, learn_norms
from offline_training.fit.provenance import training_data
from offline_training.fit.traces import Trace
from offline_training.settings import Settings
from offline_training.shifts import Shift, statistics_of, whole_trips
from offline_training.trip_lengths import layover_advice
from predictor.calibration_id import id_of_classes
from predictor.errors import InputError
from predictor.forward_filter import ForwardFilter
from predictor.model import Model
from predictor.place.route_map import RouteMap

_PATTERNS_WITHOUT_MAP, _MOST_PATTERNS = 3, 8


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    trips: Clustering
    snippets: Clustering


def fit(
    traces: Mapping[Shift, list[Trace]],
    settings: Settings,
    route_map: RouteMap | None = None,
    min_per_class: int = MIN_PER_CLASS,
) -> Fit:
    from sklearn import cluster as _  # noqa: F401  loads the thread pools that are limited below
    from threadpoolctl import threadpool_limits

    # Several threads add in varying order, and the same data must give the same bytes.
    with threadpool_limits(1):
        return _fit(list(traces), list(traces.values()), settings, route_map, min_per_class)


def _fit(
    shifts: list[Shift], traces: list[list[Trace]], settings: Settings, route_map: RouteMap | None, min_per_class: int
) -> Fit:
    trip_features, snippet_features = settings.feature_names()
    whole = whole_trips(shifts)
    _require_trips(len(whole), shifts, settings, min_per_class, route_map)
    statistics = statistics_of(trip.segment for trip in whole)
    if settings.keep:
        trips = classify(settings.keep.trips, statistics)
    else:
        trips = cluster("trips", statistics, trip_features, settings.trip_classes, settings.seed)
    _require_trips(len(trips.labels), shifts, settings, min_per_class, route_map)
    segments = [snippet for trip in compress(whole, trips.used) for snippet in trip.snippets]
    if len(segments) < min_per_class * settings.snippet_classes:
        raise InputError(
            f"found {len(segments)} snippets, and {settings.snippet_classes} classes need at least "
            f"{min_per_class * settings.snippet_classes}; add logs, or lower --min-snippet-m"
        )
    statistics = statistics_of(segments)
    if settings.keep:
        snippets = classify(settings.keep.snippets, statistics)
    else:
        snippets = cluster("snippets", statistics, snippet_features, settings.snippet_classes, settings.seed)
    initial, transition, emission = count_matrices(
        _labelled(shifts, trips, snippets), settings.trip_classes, settings.snippet_classes, mapped=bool(route_map)
    )
    whole_traces = [trace for shift in traces for trace in shift if not trace.trip.segment.partial]
    sound = list(compress(whole_traces, trips.used))
    norms = learn_norms(traces, sound, trips.classes, _patterns_for(route_map), settings.seed)
    forward = ForwardFilter(initial, transition, emission)
    beliefs = (beliefs_along(s.trips, forward, trips.classes, snippets.classes, settings.thresholds) for s in shifts)
    class_s = np.bincount(trips.labels, [trace.trip.segment.duration_s for trace in sound], len(trips.classes))
    class_shares = (class_s / class_s.sum()).tolist()
    model = Model(
        thresholds=settings.thresholds,
        trips=trips.classes,
        snippets=snippets.classes,
        initial=initial,
        transition=transition,
        emission=emission,
        familiar=learn_familiar(sound, trips.classes),
        forecast=learn_forecast(traces, beliefs, sound, norms, trips.classes),
        trained_on=training_data(shifts, len(trips.labels), len(snippets.labels), class_shares),
        calibration_id=0,
        route_map=route_map,
    )
    calibration_id = id_of_classes(model) if settings.calibration_id is None else settings.calibration_id
    return Fit(replace(model, calibration_id=calibration_id), trips, snippets)


def _patterns_for(route_map: RouteMap | None) -> int:
    """Kinds of run to tell apart: without a map out, back, and from the depot."""
    return min(len(route_map.runs), _MOST_PATTERNS) if route_map else _PATTERNS_WITHOUT_MAP


def _require_trips(
    found: int, shifts: Sequence[Shift], settings: Settings, min_per_class: int, route_map: RouteMap | None
) -> None:
    needed = min_per_class * settings.trip_classes
    if found >= needed:
        return
    hours = sum(shift.hours for shift in shifts)
    estimate = f" (about {hours * needed / found:.0f} h at this rate)" if found else ""
    left_out = sum(len(shift.trips) for shift in shifts) - found
    advice = None if route_map else layover_advice(shifts, settings.thresholds)
    raise InputError(
        f"found {found} usable trips in {hours:.1f} h"
        + (f", besides {left_out} that are partial or spoilt by spikes" if left_out else "")
        + f", and {settings.trip_classes} classes need at least {needed}{estimate}. "
        + (advice or "Add logs of the same route.")
    )


def _labelled(shifts: Sequence[Shift], trips: Clustering, snippets: Clustering) -> Iterator[list[Labelled | None]]:
    trip_labels, snippet_labels = _labels(trips), _labels(snippets)
    for shift in shifts:
        labelled: list[Labelled | None] = []
        for trip in shift.trips:
            if trip.segment.partial or (label := next(trip_labels)) < 0:
                labelled.append(None)
            else:
                labelled.append(Labelled(label, [s for s in islice(snippet_labels, len(trip.snippets)) if s >= 0]))
        yield labelled


def _labels(clustering: Clustering) -> Iterator[int]:
    """For each segment that was offered; -1 if it was left out."""
    labels = np.full(len(clustering.used), -1)
    labels[clustering.used] = clustering.labels
    return map(int, labels)
