"""Learns the patterns of run, how each usually goes, and what driving is familiar."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from offline_training.fit.clustering import k_means
from offline_training.fit.traces import Trace
from offline_training.trip_lengths import usual_lengths
from predictor.arrays import Floats, Ints
from predictor.classes import Classes
from predictor.familiarity import SETTLED_S, Familiar, strangeness
from predictor.fused.constants import PROFILE_CELL_M, STYLE, USUAL_STEPS
from predictor.fused.norms import Norms
from predictor.fused.patterns import AFTER_PARTIAL, SHIFT_START, Patterns, count_predecessors
from predictor.statistics import Selection, Term

_USUAL_LENGTHS = 5
_CELLS_PER_TRIP, _CELLS = 64, 96  # beyond the usual trip, for runs that a short layover has joined
# Neighbouring cells of a profile are not independent, so their likelihood is tempered.
_TEMPER = 0.3
_PRIOR_TRIPS = 2  # a pattern's means lean on those of all patterns as if by this many trips
_PRIOR_COUNT = 0.5  # so that no pattern is ruled out after any predecessor
_LEAST_VARIANCE = 1.0  # in (km/h)²; identical runs must not make the likelihood infinitely sharp
_TELLING_CELLS = 4  # k-means needs as many runs that differ as patterns, and every trip covers the first cells
_LEAST_STYLE_SPREAD = 1e-3  # for a style that never varies
_MOST_USUAL_STEPS = 127  # within a signed byte, which keeps the file small
# For logs in which shifts have one trip.
_DEFAULT_LAYOVER_S, _LEAST_SHIFT_S = 300, 3600.0
_SHIFT_QUANTILE = 0.98  # of the times since the shift's start at which trips begin

# Familiar driving reaches beyond nearly all of the training data, by a margin that another season should stay within.
_SPEED_QUANTILE, _SPEED_FACTOR, _LEAST_TOP_SPEED_KMH = 0.99, 1.15, 1.0
_STRANGENESS_QUANTILE, _STRANGENESS_MARGIN = 0.995, 0.25
_RANGE_EDGE = 0.5  # the strangeness of the most extreme finished trip


def learn_norms(
    shifts: Sequence[Sequence[Trace]], sound: list[Trace], classes: Classes, most_patterns: int, seed: int
) -> Norms:
    """`sound` are the trips of `shifts` that are trained on."""
    patterns, pattern = _patterns(shifts, sound, most_patterns, seed)
    features = classes.features + STYLE
    measure = Selection(features)
    final = measure([trace.trip.segment.sums for trace in sound])
    origin, axes = final.mean(axis=0), _axes(final, classes)
    layovers_s = [b.trip.segment.first_s - a.trip.segment.last_s for shift in shifts for a, b in pairwise(shift)]
    stages_s = [trace.trip.segment.first_s - shift[0].trip.segment.first_s for shift in shifts for trace in shift]
    final_position = (final - origin) @ axes
    trip_m = float(patterns.lengths_m[0])
    norms = Norms(
        patterns=patterns,
        features=features,
        origin=origin,
        axes=axes,
        cell_m=trip_m / _CELLS_PER_TRIP,
        usual_so_far=np.zeros((len(patterns), axes.shape[1] - len(STYLE), _CELLS), np.int64),
        usual_final=_means(final_position, pattern, len(patterns), np.zeros(axes.shape[1]), _PRIOR_TRIPS),
        usual_trip_m=trip_m,
        usual_layover_s=float(np.median(layovers_s or [_DEFAULT_LAYOVER_S])),
        usual_shift_s=max(float(np.quantile(stages_s, _SHIFT_QUANTILE)), _LEAST_SHIFT_S),
    )
    return replace(norms, usual_so_far=_usual_so_far(norms, sound, pattern))


def learn_familiar(sound: list[Trace], classes: Classes) -> Familiar:
    sums = np.concatenate([trace.sums for trace in sound])
    settled = sums[sums[:, Term.KNOWN] >= SETTLED_S]
    levels = strangeness(classes.scale(classes.measure(settled)))
    levels = np.append(levels, _RANGE_EDGE)  # there may be no other
    high_level = float(np.quantile(levels, _STRANGENESS_QUANTILE))
    high_speed_kmh = float(np.quantile([trace.held_speed_kmh for trace in sound], _SPEED_QUANTILE))
    return Familiar(
        top_speed_kmh=max(_SPEED_FACTOR * high_speed_kmh, _LEAST_TOP_SPEED_KMH),
        top_strangeness=max(high_level, _RANGE_EDGE) + _STRANGENESS_MARGIN,
    )


def _patterns(shifts: Sequence[Sequence[Trace]], sound: list[Trace], most: int, seed: int) -> tuple[Patterns, Ints]:
    profiles = np.ma.masked_invalid([trace.profile_kmh for trace in sound])
    mean_profile = profiles.mean(axis=0).filled(0)
    filled = np.where(profiles.mask, mean_profile, profiles.data)  # beyond the end of a short trip
    different_runs = len(np.unique(filled[:, :_TELLING_CELLS], axis=0))
    centres, pattern = k_means(filled, min(most, different_runs), seed)
    off_kmh = filled - centres[pattern]
    variance = max(float(np.mean(off_kmh**2)), _LEAST_VARIANCE)
    sharpness = _TEMPER / (2 * variance * PROFILE_CELL_M)

    trips_m = np.array([trace.trip.segment.distance_m for trace in sound])
    lengths_m = np.array([length_m for length_m, _ in usual_lengths(trips_m, _USUAL_LENGTHS)])
    counts = np.full((count_predecessors(len(centres), len(lengths_m)), len(centres)), _PRIOR_COUNT)
    patterns = Patterns(np.rint(centres).astype(np.int64), sharpness, lengths_m, counts)
    pattern_of = dict(zip(sound, pattern.tolist(), strict=True))
    for shift in shifts:
        predecessor = SHIFT_START
        for trace in shift:
            if trace in pattern_of:
                counts[predecessor, pattern_of[trace]] += 1
                predecessor = patterns.predecessor(pattern_of[trace], trace.trip.segment.distance_m)
            else:
                predecessor = AFTER_PARTIAL
    return replace(patterns, following=counts / counts.sum(axis=1, keepdims=True)), pattern


def _axes(final: Floats, classes: Classes) -> Floats:
    """The nearest centroid depends only on the plane through the centroids, whatever the number of features."""
    count, centroids = len(classes.features), classes.scaled_centroids
    _, _, directions = np.linalg.svd(centroids - centroids.mean(axis=0))
    scaled_plane = directions[: len(classes) - 1].T
    plane = scaled_plane / classes.span[:, np.newaxis]  # for features in physical units
    in_plane = final[:, :count] @ plane
    spread = np.sqrt(in_plane.var(axis=0).mean())  # one for all axes, so that distances keep their proportions
    style_spread = np.maximum(final[:, count:].std(axis=0), _LEAST_STYLE_SPREAD)
    axes = np.zeros((final.shape[1], plane.shape[1] + len(STYLE)))
    axes[:count, : plane.shape[1]] = plane / spread
    axes[count:, plane.shape[1] :] = np.diag(1 / style_spread)
    return axes


def _usual_so_far(norms: Norms, sound: list[Trace], pattern: Ints) -> Ints:
    sums = np.concatenate([trace.sums for trace in sound])
    position = norms.position(norms.measure(sums))[:, : norms.class_axes]
    cell = norms.cell(np.concatenate([trace.distance_m for trace in sound]))
    row_pattern = pattern.repeat([len(trace.rows) for trace in sound])
    rows_per_cell = max(1, len(cell) / len(sound) / _CELLS_PER_TRIP)  # of one trip
    prior_rows = _PRIOR_TRIPS * rows_per_cell
    overall = _means(position, cell, _CELLS, np.zeros(norms.class_axes), prior_rows)
    usual = []
    for index in range(len(norms.patterns)):
        own = row_pattern == index
        usual.append(_means(position[own], cell[own], _CELLS, overall, prior_rows).T)
    steps = np.rint(np.array(usual) * USUAL_STEPS)
    return steps.clip(-_MOST_USUAL_STEPS, _MOST_USUAL_STEPS).astype(np.int64)


def _means(values: Floats, group: Ints, groups: int, prior: Floats, prior_count: float) -> Floats:
    """The mean (groups, columns) of each group's rows, drawn towards `prior` where they are few."""
    totals = np.array([np.bincount(group, column, groups) for column in values.T]).T
    counts = np.bincount(group, minlength=groups)[:, np.newaxis]
    means: Floats = (totals + prior_count * prior) / (counts + prior_count)
    return means
