"""Reads version 1 of the model format, and validates all of it."""

import numpy as np

from predictor.classes import Classes
from predictor.familiarity import Familiar
from predictor.formats.fields import Fields
from predictor.fused.blocks import Layout
from predictor.fused.constants import PROFILE_CELLS, STYLE
from predictor.fused.forecast import Forecast
from predictor.fused.norms import Norms
from predictor.fused.patterns import Patterns, count_predecessors
from predictor.model import MAX_CALIBRATION_ID, MAX_CLASSES, MIN_CLASSES, Model, TrainingData
from predictor.statistics import STATISTICS
from predictor.thresholds import Thresholds

MAX_BYTES = 16 * 1024
NORMS_KEY = "route"
THRESHOLDS = (
    "idle_speed_kmh",
    "snippet_idle_s",
    "trip_idle_s",
    "shift_idle_s",
    "min_snippet_m",
    "min_trip_m",
    "partial_speed_kmh",
    "cruising_mps2",
    "max_age_s",
    "max_speed_kmh",
)


def read(file: Fields) -> Model:
    trips, snippets = _classes(file.section("trips")), _classes(file.section("snippets"))
    thresholds, familiar = file.section("thresholds"), file.section("familiar")
    return Model(
        thresholds=Thresholds(**{name: thresholds.number(name) for name in THRESHOLDS}),
        trips=trips,
        snippets=snippets,
        initial=file.distributions("initial", len(trips)),
        transition=file.distributions("transition", len(trips), len(trips)),
        emission=file.distributions("emission", len(trips), len(snippets)),
        familiar=Familiar(familiar.positive("top_speed_kmh"), familiar.positive("top_strangeness")),
        forecast=_forecast(file.section("forecast"), trips),
        trained_on=_training_data(file.section("trained_on"), trips),
        calibration_id=file.count("calibration_id", MAX_CALIBRATION_ID),
    )


def _classes(file: Fields) -> Classes:
    features = file.names("features")
    file.require(bool(features) and set(features) <= set(STATISTICS), "features", "are unknown")
    centroids = file.floats("centroids", None, len(features))
    file.require(MIN_CLASSES <= len(centroids) <= MAX_CLASSES, "centroids", f"are for {len(centroids)} classes")
    minimum, maximum = file.floats("minimum", len(features)), file.floats("maximum", len(features))
    file.require(np.all(minimum <= maximum), "minimum", "is above the maximum")
    return Classes(features, minimum, maximum, centroids)


def _forecast(file: Fields, trips: Classes) -> Forecast:
    norms = _norms(file.section(NORMS_KEY), trips)
    edges_m = file.floats("band_edges_m", None)
    file.require(np.all(np.diff(edges_m) >= 0), "band_edges_m", "decreases")
    weights = file.integers("weights", len(edges_m) + 1, len(trips) - 1, Layout(norms, len(trips)).width)
    return Forecast(norms, edges_m, weights)


def _norms(file: Fields, trips: Classes) -> Norms:
    features, patterns = file.names("features"), _patterns(file.section("patterns"))
    file.require(features == trips.features + STYLE, "features", "are not those of the trips")
    usual_so_far = file.integers("usual_so_far", len(patterns), None, None)
    file.require(usual_so_far.size > 0, "usual_so_far", "is empty")
    position_axes = usual_so_far.shape[1] + len(STYLE)
    return Norms(
        patterns=patterns,
        features=features,
        origin=file.floats("origin", len(features)),
        axes=file.floats("axes", len(features), position_axes),
        cell_m=file.positive("cell_m"),
        usual_so_far=usual_so_far,
        usual_final=file.floats("usual_final", len(patterns), position_axes),
        usual_trip_m=file.positive("usual_trip_m"),
        usual_layover_s=file.positive("usual_layover_s"),
        usual_shift_s=file.positive("usual_shift_s"),
    )


def _patterns(file: Fields) -> Patterns:
    profiles_kmh = file.integers("profiles_kmh", None, PROFILE_CELLS)
    lengths_m = file.positives("lengths_m", None)
    predecessors = count_predecessors(len(profiles_kmh), len(lengths_m))
    return Patterns(
        profiles_kmh=profiles_kmh,
        sharpness=file.positive("sharpness"),
        lengths_m=lengths_m,
        following=file.distributions("following", predecessors, len(profiles_kmh)),
    )


def _training_data(file: Fields, trips: Classes) -> TrainingData:
    hours, class_shares = file.number("hours"), file.floats("class_shares", len(trips))
    file.require(hours >= 0, "hours", "is negative")
    file.require(np.all((class_shares >= 0) & (class_shares <= 1)), "class_shares", "are not from 0 to 1")
    return TrainingData(
        hours=hours,
        shifts=file.count("shifts"),
        trips=file.count("trips"),
        snippets=file.count("snippets"),
        first_date=file.date("first_date"),
        last_date=file.date("last_date"),
        class_shares=class_shares.tolist(),
        fingerprints=file.integers("fingerprints", None).tolist(),
    )
