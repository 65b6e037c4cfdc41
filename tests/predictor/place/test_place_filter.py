import numpy as np
import pytest

from predictor.place import likelihood, odometer_scale, place_filter
from predictor.place.cells import PACES, Odometer, pace_of
from predictor.place.likelihood import STRIDE_CELLS, Likelihood
from predictor.place.place_filter import PlaceFilter


def test_time_in_a_cell_includes_the_wait_there():
    speed = np.array([36, 36, 18, 0, 0, 0, 18, 72]) * 256
    reading, cell_s = Odometer().drive(speed)
    assert cell_s.tolist() == pytest.approx([1, 1, 5, 0.5, 0.5])
    assert reading[-1] == speed.sum()


def test_paces_are_those_of_format_version_2():
    speeds_kmh = np.array([46, 44, 38, 33, 28, 23, 18, 13, 8])
    assert pace_of(np.array([*36 / speeds_kmh, 9, 21, 61])).tolist() == list(range(PACES))
    assert (likelihood.WEIGHT_STEPS, likelihood.NEUTRAL_WEIGHT) == (10, 64)


def test_belief_equals_the_textbook_forward_algorithm_on_a_full_transition_matrix():
    rng, cells, strides = np.random.default_rng(0), 120, 4
    succession, weights = rng.dirichlet(np.ones(PACES), PACES), rng.integers(58, 70, (cells, PACES))
    paces = rng.integers(0, PACES, strides * STRIDE_CELLS)
    chances = succession * np.exp((weights[:, np.newaxis, :] - 64) / 10)
    chances /= chances.sum(axis=2, keepdims=True)

    transition = np.zeros((cells + 1, cells + 1))  # the last state is elsewhere
    for cell in range(cells):
        for slip, chance in zip(range(3, -4, -1), odometer_scale.OdometerScale().slips(), strict=True):
            transition[cell, (cell + STRIDE_CELLS + slip) % cells] = chance
    transition[:cells, cells] = place_filter._LEAVING
    transition[cells] = [*[place_filter._JOINING / cells] * cells, 1 - place_filter._JOINING]
    belief, before = np.eye(cells + 1)[cells], PACES - 1
    for stride in paces.reshape(strides, STRIDE_CELLS):
        ratio = np.ones(cells)
        for back, pace in zip(range(STRIDE_CELLS - 1, -1, -1), stride, strict=True):
            ratio *= np.roll(chances[:, before, pace], back) / succession[before, pace]
            before = pace
        ratio /= likelihood._UNLIKE_STREETS + (1 - likelihood._UNLIKE_STREETS) * ratio.mean()
        belief = belief @ transition * [*(ratio * (1 - likelihood._ODD_STRIDES) + likelihood._ODD_STRIDES), 1]
        belief /= belief.sum()

    ours = PlaceFilter(Likelihood(succession, [weights]))
    assert len(list(ours.follow(paces))) == strides
    np.testing.assert_allclose(ours.state.belief[STRIDE_CELLS:-STRIDE_CELLS], belief[:-1], rtol=0.25)  # rounding
    assert belief[:-1].max() > 10 * belief[:-1].min()
    assert ours.state.elsewhere == pytest.approx(belief[-1], rel=0.01)
