import random
import zlib
from dataclasses import replace

import msgpack
import numpy as np
import pytest

from predictor.errors import InputError
from predictor.estimator import Estimator
from predictor.model_file import pack, unpack
from predictor.place.approaches import Approach, Street
from predictor.place.charge_plan import ChargePlan
from tests.driving import made_up_model, made_up_shift
from tests.predictor.test_model_file import MISSING, ODD_NUMBERS, ODD_VALUES, paths
from tests.support import samples_of


@pytest.fixture(scope="module")
def full_model():
    """With every optional part."""
    model = made_up_model()
    (route,) = model.route_map.routes
    route = replace(route, approaches=(Approach(1500, 1500, 0.9, Street(route.weights[:60], 600)),))
    plan = ChargePlan(20.0, {1: np.arange(100), 2: np.array([50])})
    return replace(model, route_map=replace(model.route_map, routes=(route,)), charge_plan=plan)


def changed(data, path, value):
    file = msgpack.unpackb(data)
    parent = file["model"]
    for key in path[:-1]:
        parent = parent[key]
    if value is MISSING:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return msgpack.packb(file | {"checksum": zlib.crc32(msgpack.packb(file["model"]))})


def test_model_is_version_2_only_with_a_map_and_gives_the_same_places_when_read_back(full_model):
    data, samples = pack(full_model), samples_of(made_up_shift(0, runs=2))
    assert msgpack.unpackb(data)["version"] == 2
    assert msgpack.unpackb(pack(replace(full_model, route_map=None, charge_plan=None)))["version"] == 1
    assert pack(unpack(data)) == data
    before, after = (np.array(Estimator(model).feed(samples).places) for model in (full_model, unpack(data)))
    assert np.array_equal(before, after, equal_nan=True)
    assert np.isfinite(before).any(axis=1).all()


@pytest.mark.filterwarnings("error")
def test_odd_value_anywhere_in_the_map_gives_a_refusal_or_a_model_that_works(full_model):
    data, rng, worked = pack(full_model), random.Random(0), 0
    content, samples = msgpack.unpackb(data)["model"], samples_of(made_up_shift(0, runs=1))
    for path in [(key, *rest) for key in ("map", "charge_plan") for rest in paths(content[key], rng)]:
        for value in [MISSING, 0, *rng.sample(ODD_VALUES, 2), *rng.sample(ODD_NUMBERS, 3)]:
            try:
                model = unpack(changed(data, path, value))
            except InputError:
                continue
            places = Estimator(model).feed(samples).places
            assert np.array_equal(np.isfinite(places.to_terminal_s), places.run > 0), (path, value)
            worked += 1
    assert worked > 10


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        (("map", "routes", 0, "runs", 1, "number"), 1, "use a run's number twice"),
        (("map", "routes", 0, "runs", 0, "end_m"), 9000, "do not make up the loop"),
        (("map", "routes", 0, "weights", 3, 0), 128, "weights are out of range"),
        (("charge_plan", "runs", 0, "run"), 7, "is not on the map"),
        (("charge_plan", "runs", 0, "percent", 0), 101, "not from 0 to 100"),
    ],
)
def test_wrong_map_under_a_right_checksum_is_named(full_model, path, value, fault):
    with pytest.raises(InputError, match=fault):
        unpack(changed(pack(full_model), path, value))
