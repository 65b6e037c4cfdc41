import math

import msgpack
import numpy as np
import pytest

from predictor.estimator import NO_CLASS, Estimator, EstimatorState, Method, Status
from predictor.formats.by_name import restored, stored
from tests.driving import cruise
from tests.predictor.reference import awkward_drive
from tests.support import samples_of, split
from tests.synthetic import synthetic_shift

TRIP = [0, 5] + cruise(30, 200) + [5] + [0] * 130


def drive(seed):
    rng = np.random.default_rng(seed)
    return np.concatenate(
        [synthetic_shift(seed, trip_m=3000), awkward_drive(rng), [math.nan] * 7300, awkward_drive(rng)]
    )


def assert_same(parts, whole, count=None):
    for column in ("status", "trip_class", "snippet_class"):
        assert np.array_equal(np.concatenate([getattr(p, column) for p in parts]), getattr(whole, column)[:count])
    np.testing.assert_allclose(np.concatenate([p.probabilities for p in parts]), whole.probabilities[:count], atol=1e-9)


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize(("seed", "parts"), [(0, 3), (1, 30), (2, 300), (3, 1500)])
def test_no_split_changes_the_result_even_with_a_restart_at_each(mapless_model, method, seed, parts):
    samples = samples_of(drive(seed))
    whole = Estimator(mapless_model, method).feed(samples)
    estimator, pieces = Estimator(mapless_model, method), []
    for block in split(samples, np.random.default_rng(seed), parts):
        pieces.append(estimator.feed(block))
        saved = msgpack.packb(stored(estimator.state))
        estimator = Estimator(mapless_model, method, restored(EstimatorState, msgpack.unpackb(saved)))
    assert_same(pieces, whole)
    assert [trip for piece in pieces for trip in piece.trips] == whole.trips
    assert [snippet for piece in pieces for snippet in piece.snippets] == whole.snippets
    assert len(set(whole.trip_class) - {NO_CLASS}) > 1


@pytest.mark.parametrize("method", Method)
def test_cutting_a_log_short_changes_nothing_published_before_the_cut(mapless_model, method):
    speeds = drive(4)
    whole = Estimator(mapless_model, method).feed(samples_of(speeds))
    for cut in np.random.default_rng(4).integers(1, len(speeds), 20):
        short = Estimator(mapless_model, method).feed(samples_of(speeds[:cut]))
        assert_same([short], whole, len(short))


def test_status_runs_from_prior_through_tracking_to_no_speed(mapless_model):
    estimates = Estimator(mapless_model).feed(samples_of(TRIP + [math.nan] * 5))
    expected = [Status.PRIOR] + [Status.TRACKING] * 322 + [Status.PRIOR] * 13 + [Status.NO_SPEED] * 2
    assert estimates.status.tolist() == expected
    assert estimates.trip_class[-1] == NO_CLASS
    assert np.isnan(estimates.probabilities[-1]).all()


def last_belief(model, speeds):
    return Estimator(model, Method.PAPER).feed(samples_of(speeds)).probabilities[-1].tolist()


def test_closed_trip_sets_the_belief_to_its_transition_row(mapless_model):
    assert last_belief(mapless_model, TRIP) == mapless_model.transition[2].tolist()


def test_ignored_trip_leaves_the_belief_as_it_was(mapless_model):
    assert last_belief(mapless_model, TRIP + [10] * 60 + [0] * 130) == mapless_model.transition[2].tolist()


@pytest.mark.parametrize("speeds", [TRIP[2:], TRIP + [0] * 7200])
def test_belief_is_initial_after_a_partial_trip_or_a_shift(mapless_model, speeds):
    assert last_belief(mapless_model, speeds) == mapless_model.initial.tolist()


@pytest.mark.parametrize("pause", [0, math.nan])
def test_fused_method_carries_nothing_from_one_shift_into_the_next(mapless_model, pause):
    after_a_shift = Estimator(mapless_model).feed(samples_of(TRIP * 3 + [pause] * 7300 + TRIP))
    alone = Estimator(mapless_model).feed(samples_of(TRIP))
    np.testing.assert_allclose(after_a_shift.probabilities[1 - len(TRIP) :], alone.probabilities[1:], atol=1e-9)
