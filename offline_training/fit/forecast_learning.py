"""Learns the fused method's weights in two steps.

A ridge regression forecasts the finished trip's position. That uses how far each trip lies from the class boundaries,
so it needs few trips. A logistic regression turns the forecast into probabilities, and may correct it with the same
evidence as far as the data bear out. Both are linear and vary smoothly with distance, so they fold into one table.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from offline_training.fit.beliefs import TripBeliefs
from offline_training.fit.traces import Trace
from predictor.arrays import Floats, Ints
from predictor.classes import Classes
from predictor.fused.blocks import Block, Layout
from predictor.fused.constants import WEIGHT_STEPS
from predictor.fused.evidence import TripSoFar, evidence
from predictor.fused.forecast import Forecast
from predictor.fused.history import Context, History
from predictor.fused.norms import Norms
from predictor.statistics import MPS_PER_STEP, Term

BANDS = 20
_BAND_SPACING = 1.3  # above 1, bands are narrower early in a trip, where most changes
_MOST_ROWS = 20_000
# Strengths are in trips: how many it takes to outweigh the pull towards zero and towards equal weights in all bands.
_RIDGE_WAVES, _RIDGE_PULL, _RIDGE_SMOOTH = 8, 60, 0.4
_LOGISTIC_WAVES, _LOGISTIC_PULL, _LOGISTIC_SMOOTH = 3, 30, 1.0
_TRUSTED_BLOCKS = (Block.DEVIATION_SO_FAR, Block.PATTERN)  # known to matter
_TRUST = 5  # their weights are pulled this squared times less
_FORECAST_TRUST = 20  # the same for the ridge regression's forecast, which should decide unless the data object
_LOGISTIC_TOLERANCE = 3e-3


def learn_forecast(
    shifts: Sequence[Sequence[Trace]],
    beliefs: Iterable[Iterable[TripBeliefs]],
    sound: list[Trace],
    norms: Norms,
    trips: Classes,
) -> Forecast:
    """`sound` are the trips of `shifts` that are trained on; the others are only history."""
    rows = traced_evidence(norms, shifts, beliefs, set(sound)).T
    trip = np.arange(len(sound)).repeat([len(trace.rows) for trace in sound])  # of each row
    distance_m = np.concatenate([trace.distance_m for trace in sound])
    edge_shares = (np.arange(1, BANDS) / BANDS) ** _BAND_SPACING
    edges_m = np.quantile(distance_m, edge_shares).round()

    step = math.ceil(len(rows) / _MOST_ROWS)
    rows, trip = rows[::step], trip[::step]
    band = edges_m.searchsorted(distance_m[::step], side="right")
    rows_per_trip = len(rows) / len(sound)

    layout = Layout(norms, len(trips))
    trust = np.ones(layout.width)
    for block in _TRUSTED_BLOCKS:
        trust[layout.rows[block]] = _TRUST

    final = norms.measure([trace.trip.segment.sums for trace in sound])
    final_position = norms.position(final)[trip, : norms.class_axes]
    to_forecast = _ridge_weights(rows * trust, band, final_position, rows_per_trip) * trust
    forecast = np.einsum("rw,raw->ra", rows, to_forecast[band])  # each row times its band's weights

    true_class = trips.classify(final[:, : len(trips.features)])[trip]
    inputs = np.hstack((forecast * _FORECAST_TRUST, rows * trust))
    to_log_odds = _logistic_weights(inputs, band, true_class, len(trips), rows_per_trip)
    on_forecast, direct = np.split(to_log_odds, [norms.class_axes], axis=2)
    weights = _FORECAST_TRUST * on_forecast @ to_forecast + direct * trust
    return Forecast(norms, edges_m, np.rint(weights * WEIGHT_STEPS).astype(np.int64))


def _ridge_weights(inputs: Floats, band: Ints, position: Floats, rows_per_trip: float) -> Floats:
    """(bands, class axes, inputs)"""
    from sklearn.linear_model import Ridge

    waves = _waves(_RIDGE_WAVES, _RIDGE_SMOOTH)
    ridge = Ridge(_RIDGE_PULL * rows_per_trip, fit_intercept=False, copy_X=False)
    ridge.fit(_spread(inputs, waves[band]), position)
    return _fold(ridge.coef_, waves)


def _logistic_weights(inputs: Floats, band: Ints, true_class: Ints, classes: int, rows_per_trip: float) -> Floats:
    """(bands, classes - 1, inputs) for the log-odds against the first class."""
    from sklearn.linear_model import LogisticRegression

    waves = _waves(_LOGISTIC_WAVES, _LOGISTIC_SMOOTH)
    # A kept class may have no trip. A row of zeros makes it known to the regression, and pulls at no weight.
    absent = np.setdiff1d(np.arange(classes), true_class)
    inputs, band = np.pad(inputs, ((0, len(absent)), (0, 0))), np.pad(band, (0, len(absent)))
    true_class = np.concatenate((true_class, absent))
    logistic = LogisticRegression(fit_intercept=False, tol=_LOGISTIC_TOLERANCE, max_iter=1000)
    # The pull is given as row weights, as the parameter for it differs between versions of scikit-learn.
    weight = np.full(len(inputs), 1 / (_LOGISTIC_PULL * rows_per_trip))
    logistic.fit(_spread(inputs, waves[band]), true_class, weight)
    against_first = logistic.coef_[1:] - logistic.coef_[0] if classes > 2 else logistic.coef_
    return _fold(against_first, waves)


def traced_evidence(
    norms: Norms, shifts: Sequence[Sequence[Trace]], beliefs: Iterable[Iterable[TripBeliefs]], wanted: set[Trace]
) -> Floats:
    """The evidence (width, traced seconds) of the wanted trips, as the estimator would have had it."""
    traces, contexts, misfits, filtered = [], [], [], []
    for shift, shift_beliefs in zip(shifts, beliefs, strict=True):
        history = History.new(norms)
        for trace, belief in zip(shift, shift_beliefs, strict=True):
            opening_m = trace.opening.cumsum() * MPS_PER_STEP
            misfit = norms.patterns.misfit(trace.opening, opening_m, np.zeros(1))
            if trace in wanted:
                traces.append(trace)
                contexts.append(history.context(norms, trace.trip.segment.first_s))
                misfits.append(misfit.take(trace.rows, axis=1, mode="clip"))
                filtered.append(belief.beliefs[belief.heard(trace.rows)])
            history.add(norms, trace.trip.segment, misfit[:, -1])
    context = _repeated(contexts, [len(trace.rows) for trace in traces])
    sums = np.concatenate([trace.sums for trace in traces])
    distance_m = sums[:, Term.SPEED] * MPS_PER_STEP
    so_far = TripSoFar(distance_m, norms.measure(sums), np.hstack(misfits), np.concatenate(filtered))
    return np.concatenate((evidence(norms, context, so_far), context.constant))


def _repeated(contexts: list[Context], counts: list[int]) -> Context:
    """One context for the seconds of many trips, with each trip's own repeated for each of its seconds."""
    by_trip = [np.concatenate(field, axis=-1) for field in zip(*contexts, strict=True)]
    return Context(*(field.repeat(counts, axis=-1) for field in by_trip))


def _waves(count: int, smooth: float) -> Floats:
    """(bands, count) cosines. Faster ones are smaller, so that a plain ridge penalty prefers smooth weights."""
    frequency = np.arange(count)
    phase = np.pi * (np.arange(BANDS) + 0.5) / BANDS
    waves: Floats = np.cos(np.outer(phase, frequency)) / np.sqrt(1 + smooth * frequency**2)
    return waves


def _spread(rows: Floats, waves: Floats) -> Floats:
    """Every column of (rows, columns) times every wave of (rows, waves)."""
    waves, rows = waves.astype(np.float32), rows.astype(np.float32)  # fitting waits on memory, not on arithmetic
    products = waves[:, :, np.newaxis] * rows[:, np.newaxis, :]
    return products.reshape(len(rows), -1)


def _fold(coefficients: Floats, waves: Floats) -> Floats:
    """Coefficients of spread columns (outputs, waves * columns) as weights (bands, outputs, columns)."""
    by_output = np.atleast_2d(coefficients)
    by_wave = by_output.reshape(len(by_output), waves.shape[1], -1)
    folded: Floats = np.einsum("bw,owc->boc", waves, by_wave)
    return folded
