"""Writes a model as the content of its file.

The checksum of this content is the model's identity, to which saved state is tied. So the keys, their order and their
types stay as they are, and a later version adds a key only for a model that has something to put under it.
"""

from typing import Any

from predictor.classes import Classes
from predictor.formats import model_v2
from predictor.formats.model_v1 import NORMS_KEY, THRESHOLDS
from predictor.fused.forecast import Forecast
from predictor.fused.norms import Norms
from predictor.fused.patterns import Patterns
from predictor.model import Model, TrainingData


def version_for(model: Model) -> int:
    """The oldest version that holds all of the model, so that as many releases as possible can read it."""
    return 2 if model.route_map else 1


def content(model: Model) -> dict[str, Any]:
    """The model as numbers, strings, lists and maps."""
    first = {
        "thresholds": {name: getattr(model.thresholds, name) for name in THRESHOLDS},
        "trips": _classes(model.trips),
        "snippets": _classes(model.snippets),
        "initial": model.initial.tolist(),
        "transition": model.transition.tolist(),
        "emission": model.emission.tolist(),
        "familiar": {"top_speed_kmh": model.familiar.top_speed_kmh, "top_strangeness": model.familiar.top_strangeness},
        "forecast": _forecast(model.forecast),
        "trained_on": _training_data(model.trained_on),
        "calibration_id": model.calibration_id,
    }
    return first | model_v2.written(model.route_map, model.charge_plan) if model.route_map else first


def _classes(classes: Classes) -> dict[str, Any]:
    return {
        "features": list(classes.features),
        "minimum": classes.minimum.tolist(),
        "maximum": classes.maximum.tolist(),
        "centroids": classes.centroids.tolist(),
    }


def _forecast(forecast: Forecast) -> dict[str, Any]:
    return {
        NORMS_KEY: _norms(forecast.norms),
        "band_edges_m": forecast.band_edges_m.tolist(),
        "weights": forecast.weights.tolist(),
    }


def _norms(norms: Norms) -> dict[str, Any]:
    return {
        "patterns": _patterns(norms.patterns),
        "features": list(norms.features),
        "origin": norms.origin.tolist(),
        "axes": norms.axes.tolist(),
        "cell_m": norms.cell_m,
        "usual_so_far": norms.usual_so_far.tolist(),
        "usual_final": norms.usual_final.tolist(),
        "usual_trip_m": norms.usual_trip_m,
        "usual_layover_s": norms.usual_layover_s,
        "usual_shift_s": norms.usual_shift_s,
    }


def _patterns(patterns: Patterns) -> dict[str, Any]:
    return {
        "profiles_kmh": patterns.profiles_kmh.tolist(),
        "sharpness": patterns.sharpness,
        "lengths_m": patterns.lengths_m.tolist(),
        "following": patterns.following.tolist(),
    }


def _training_data(data: TrainingData) -> dict[str, Any]:
    return {
        "hours": data.hours,
        "shifts": data.shifts,
        "trips": data.trips,
        "snippets": data.snippets,
        "first_date": data.first_date,
        "last_date": data.last_date,
        "class_shares": data.class_shares,
        "fingerprints": data.fingerprints,
    }
