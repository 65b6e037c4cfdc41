import numpy as np

from predictor.fused.steady_class import SteadyClass


def follow(second_class):
    return SteadyClass().follow(np.array([1 - np.array(second_class), second_class])).tolist()


def test_flicker_around_a_tie_changes_nothing():
    assert follow([0.45, 0.55] * 5000) == [0] * 10_000


def test_class_changes_once_the_rival_would_have_won_six_seconds():
    assert follow([0.25] * 5000 + [0.75] * 20) == [0] * 5012 + [1] * 8
