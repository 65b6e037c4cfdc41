import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from predictor.forward_filter import ForwardFilter

# Tables 6 and 7 of Wang et al., reconstructed; the initial distribution is their share of trips.
INITIAL = np.array([34, 93, 20]) / 147
TRANSITION = np.array([[0.231, 0.538, 0.231], [0.212, 0.700, 0.088], [0.444, 0.278, 0.278]])
EMISSION = np.array([[0.058, 0.240, 0.702], [0.335, 0.295, 0.370], [0.333, 0.468, 0.199]])


def equivalent_hmm():
    """States 0-2 drive and emit snippet classes 0-2. States 3-5 close the trip and emit its class as 3-5."""
    hmm, same, none = CategoricalHMM(6, n_features=6), np.eye(3), np.zeros((3, 3))
    hmm.startprob_ = np.r_[INITIAL, 0, 0, 0]
    hmm.transmat_ = np.block([[0.8 * same, 0.2 * same], [TRANSITION, none]])
    hmm.emissionprob_ = np.block([[EMISSION, none], [none, same]])
    return hmm


def test_filter_equals_hmmlearn_across_trips():
    hmm, ours = equivalent_hmm(), ForwardFilter(INITIAL, TRANSITION, EMISSION)
    symbols, _ = hmm.sample(200, random_state=1)
    assert set(symbols.ravel()) == set(range(6))
    for count, symbol in enumerate(symbols.ravel(), 1):
        filtered = hmm.predict_proba(symbols[:count])[-1]
        if symbol < 3:
            ours.observe_snippet(symbol)
        else:
            ours.close_trip(symbol - 3)
            filtered = filtered @ hmm.transmat_
        assert np.abs(ours.belief - filtered[:3]).max() < 1e-9


def test_filter_is_right_70_percent_of_the_time_on_the_papers_matrices():
    rng, ours = np.random.default_rng(0), ForwardFilter(INITIAL, TRANSITION, EMISSION)
    trip_class, right = rng.choice(3, p=INITIAL), []
    for _ in range(40_000):
        for snippet_class in EMISSION[trip_class].cumsum().searchsorted(rng.random(5)):
            ours.observe_snippet(snippet_class)
            right.append(ours.belief.argmax() == trip_class)
        ours.close_trip(trip_class)
        trip_class = TRANSITION[trip_class].cumsum().searchsorted(rng.random())
    assert np.mean(right) == pytest.approx(0.70, abs=0.01)
