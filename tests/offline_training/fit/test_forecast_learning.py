import numpy as np
import pytest

from firmware_bridge.speed.source import InputOptions
from offline_training.fit.beliefs import beliefs_along
from offline_training.fit.forecast_learning import traced_evidence
from offline_training.fit.traces import trace_shifts
from offline_training.settings import Settings
from offline_training.training import train
from predictor import model_file
from predictor.estimator import Estimator
from predictor.forward_filter import ForwardFilter
from predictor.statistics import STATISTICS


@pytest.mark.parametrize(
    "settings", [Settings(), Settings("max_speed", trip_classes=2), Settings(",".join(STATISTICS), trip_classes=4)]
)
def test_training_sees_the_evidence_that_the_bus_will_see(synthetic_logs, settings):
    training = train([synthetic_logs], InputOptions(), settings)
    model, shift = training.fit.model, training.shifts[0]
    forward = ForwardFilter(model.initial, model.transition, model.emission)
    beliefs = list(beliefs_along(shift.trips, forward, model.trips, model.snippets, model.thresholds))
    on_board = Estimator(model).feed(shift.samples).probabilities
    (traces,) = trace_shifts([shift], model.thresholds).values()
    for trace in traces:
        rows = traced_evidence(model.forecast.norms, [traces], [beliefs], {trace})
        expected = model.forecast.probabilities(rows, np.zeros(len(model.forecast.weights)), trace.distance_m).T
        np.testing.assert_allclose(on_board[shift.rows(trace.trip.segment)][trace.rows], expected, atol=1e-9)
    # Given twice, the shift must not be its own history.
    once = traced_evidence(model.forecast.norms, [traces], [beliefs], set(traces))
    twice = traced_evidence(model.forecast.norms, [traces] * 2, [beliefs] * 2, set(traces))
    np.testing.assert_allclose(twice, np.hstack((once, once)), atol=1e-9)
    assert len(model_file.pack(model)) + 300 * 5 <= 16 * 1024  # with the most fingerprints
    assert training.held_out.description == "the last 2 of 12 days"
