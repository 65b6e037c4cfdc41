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

PATTERNS = 3  # out, back, and from the depot
_USUAL_LENGTHS = 5
_CELLS_PER_TRIP, _CELLS = 64, 96  # beyond the usual trip, for runs that a short layover has joined
# Neighbouring cells of a profile are not independent, so their likelihood is tempered.
_TEMPER = 0.3
_PRIOR_TRIPS = 2  # a pattern's means lean on those of all patterns as if by this many trips


def learn_norms(shifts: Sequence[Sequence[Trace]], sound: list[Trace], classes: Classes, seed: int) -> Norms:
    """`sound` are the trips of `shifts` that are trained on."""
    patterns, pattern = _patterns(shifts, sound, seed)
    features = classes.features + STYLE
    measure = Selection(features)
    final = measure([trace.trip.segment.sums for trace in sound])
    origin, axes = final.mean(axis=0), _axes(final, classes)
    layovers_s = [b.trip.segment.first_s - a.trip.segment.last_s for shift in shifts for a, b in pairwise(shift)]
    stages_s = [trace.trip.segment.first_s - shift[0].trip.segment.first_s for shift in shifts for trace in shift]
    trip_m = float(patterns.lengths_m[0])
    norms = Norms(
        patterns=patterns,
        features=features,
        origin=origin,
        axes=axes,
        cell_m=trip_m / _CELLS_PER_TRIP,
        usual_so_far=np.zeros((len(patterns), axes.shape[1] - len(STYLE), _CELLS), np.int64),
        usual_final=_means((final - origin) @ axes, pattern, len(patterns), np.zeros(axes.shape[1]), _PRIOR_TRIPS),
        usual_trip_m=trip_m,
        usual_layover_s=float(np.median(layovers_s or [300])),
        usual_shift_s=max(float(np.quantile(stages_s, 0.98)), 3600.0),
    )
    return replace(norms, usual_so_far=_usual_so_far(norms, sound, pattern))


def learn_familiar(sound: list[Trace], classes: Classes) -> Familiar:
    """Beyond nearly all of the training data, by a margin that another season should stay within."""
    sums = np.concatenate([trace.sums for trace in sound])
    level = strangeness(classes.scale(classes.measure(sums[sums[:, Term.KNOWN] >= SETTLED_S])))
    top_speed_kmh = 1.15 * float(np.quantile([trace.held_speed_kmh for trace in sound], 0.99))
    return Familiar(max(top_speed_kmh, 1.0), max(float(np.quantile(np.append(level, 0.5), 0.995)), 0.5) + 0.25)


def _patterns(shifts: Sequence[Sequence[Trace]], sound: list[Trace], seed: int) -> tuple[Patterns, Ints]:
    profiles = np.ma.masked_invalid([trace.profile_kmh for trace in sound])
    filled = np.where(profiles.mask, profiles.mean(axis=0).filled(0), profiles.data)
    centres, pattern = k_means(filled, min(PATTERNS, len(np.unique(filled[:, :4], axis=0))), seed)
    variance = max(float(np.mean((filled - centres[pattern]) ** 2)), 1.0)
    lengths = usual_lengths(np.array([trace.trip.segment.distance_m for trace in sound]), _USUAL_LENGTHS)
    counts = np.full((count_predecessors(len(centres), len(lengths)), len(centres)), 0.5)
    sharpness = _TEMPER / (2 * variance * PROFILE_CELL_M)
    patterns = Patterns(np.rint(centres).astype(np.int64), sharpness, np.array(lengths)[:, 0], counts)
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
    plane = np.linalg.svd(centroids - centroids.mean(axis=0))[2][: len(classes) - 1].T / classes.span[:, np.newaxis]
    spread = np.sqrt((final[:, :count] @ plane).var(axis=0).mean())
    axes = np.zeros((final.shape[1], plane.shape[1] + len(STYLE)))
    axes[:count, : plane.shape[1]] = plane / spread
    axes[count:, plane.shape[1] :] = np.diag(1 / np.maximum(final[:, count:].std(axis=0), 1e-3))
    return axes


def _usual_so_far(norms: Norms, sound: list[Trace], pattern: Ints) -> Ints:
    position = norms.position(norms.measure(np.concatenate([trace.sums for trace in sound])))[:, : norms.class_axes]
    cell = norms.cell(np.concatenate([trace.distance_m for trace in sound]))
    of_moment = pattern.repeat([len(trace.rows) for trace in sound])
    prior_moments = _PRIOR_TRIPS * max(1, len(cell) / len(sound) / _CELLS_PER_TRIP)
    overall = _means(position, cell, _CELLS, np.zeros(norms.class_axes), prior_moments)
    usual = [
        _means(position[of_moment == index], cell[of_moment == index], _CELLS, overall, prior_moments).T
        for index in range(len(norms.patterns))
    ]
    # Within a signed byte, which keeps the file small.
    return np.rint(np.array(usual) * USUAL_STEPS).clip(-127, 127).astype(np.int64)


def _means(values: Floats, group: Ints, groups: int, prior: Floats, prior_count: float) -> Floats:
    """The mean (groups, columns) of each group's rows, drawn towards `prior` where they are few."""
    totals = np.array([np.bincount(group, column, groups) for column in values.T]).T
    means: Floats = (totals + prior_count * prior) / (np.bincount(group, minlength=groups)[:, np.newaxis] + prior_count)
    return means
