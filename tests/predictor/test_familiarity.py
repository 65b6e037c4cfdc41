import numpy as np
import pytest

from predictor.estimator import Estimator, Status
from predictor.familiarity import SETTLED_S, Familiar, Watch
from predictor.statistics import Term
from tests.driving import cruise
from tests.support import samples_of
from tests.synthetic import NORMAL, synthetic_shift

CITY = np.trim_zeros(synthetic_shift(0, [NORMAL]), "b")


def status(model, *parts):
    return Estimator(model).feed(samples_of(np.concatenate(parts))).status


def test_motorway_is_unfamiliar_within_seconds_even_late_in_a_trip(mapless_model):
    published = status(mapless_model, CITY, cruise(85, 300), np.zeros(121), CITY)
    assert Status.UNFAMILIAR not in published[: len(CITY)]
    assert set(published[len(CITY) + 10 : len(CITY) + 300]) == {Status.UNFAMILIAR}
    assert Status.UNFAMILIAR not in published[-len(CITY) :]


def test_one_spike_is_not_unfamiliar(mapless_model):
    assert Status.UNFAMILIAR not in status(mapless_model, CITY[:900], [150], CITY[900:])


def test_steady_country_road_is_unfamiliar_until_the_trip_looks_usual_again(mapless_model):
    published = status(mapless_model, [0], cruise(50, 400), CITY, CITY)
    assert published[400] == Status.UNFAMILIAR
    assert published[-1] == Status.TRACKING
    assert np.count_nonzero(np.diff(published == Status.UNFAMILIAR)) == 2


@pytest.mark.parametrize("blocks", [1, 7])
def test_strange_trip_is_familiar_again_only_well_below_the_limit(blocks):
    familiar, watch, published = Familiar(top_speed_kmh=60, top_strangeness=0.8), Watch(), []
    for levels in np.split(np.array([0.79, 0.81, 0.79, 0.81, 0.66, 0.64, 0.79]), blocks):
        sums = np.full((len(levels), len(Term)), SETTLED_S)
        published += watch.unfamiliar(familiar, np.zeros(len(levels)), sums, 0.5 + levels[:, np.newaxis]).tolist()
    assert published == [False, True, True, True, True, False, False]


def test_moving_speed_is_unfamiliar_from_its_181st_second_without_a_change(mapless_model):
    published = status(mapless_model, [0] * 200, [17] * 200, [18] * 10)
    assert np.flatnonzero(published == Status.UNFAMILIAR).tolist() == list(range(380, 400))
