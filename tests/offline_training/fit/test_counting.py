import pytest

from offline_training.fit.counting import Labelled, count_matrices


def test_no_transition_is_counted_across_a_shift_or_an_unknown_trip():
    slow, fast = Labelled(0, [0, 0]), Labelled(1, [1])
    initial, transition, emission = count_matrices([[slow, fast], [fast, None, fast], [None, slow]], 2, 2)
    assert initial == pytest.approx([2 / 4, 2 / 4])
    assert transition.ravel() == pytest.approx([1 / 3, 2 / 3, 1 / 2, 1 / 2])
    assert emission.ravel() == pytest.approx([5 / 6, 1 / 6, 1 / 5, 4 / 5])
