import pickle
import random
import zlib

import msgpack
import numpy as np
import pytest

from predictor.errors import InputError
from predictor.estimator import Estimator
from predictor.model_file import MAX_BYTES, checksum, pack, unpack
from tests.support import ROOT, samples_of

RELEASED = (ROOT / "tests/released/0.1.0/model.msgpack").read_bytes()
ODD_VALUES = [None, True, "", "1", b"1", [], [[]], [1], {}, {"a": 1}, msgpack.ExtType(1, b""), msgpack.Timestamp(1)]
ODD_NUMBERS = [0, -1, 0.5, 2**64 - 1, 10**15, -1e15, 1e308, 1e-15, 5e-324, float("inf"), float("nan")]
MISSING = object()


def changed(path, value):
    """The released model with another value at that path, under a right checksum."""
    file = msgpack.unpackb(RELEASED)
    *way, last = "model", *path
    parent = file
    for key in way:
        parent = parent[key]
    if value is MISSING:
        del parent[last]
    else:
        parent[last] = value
    file["checksum"] = zlib.crc32(msgpack.packb(file.get("model")))
    return msgpack.packb(file)


def paths(value, rng):
    """To every key of every map, and to one item of every list."""
    yield ()
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else [rng.randrange(len(value))]:
            yield from ((key, *rest) for rest in paths(value[key], rng))


def test_released_model_keeps_its_checksum_and_is_written_as_it_was():
    model = unpack(RELEASED)
    assert checksum(model) == msgpack.unpackb(RELEASED)["checksum"]
    assert pack(model) == RELEASED


def test_limit_written_as_a_whole_number_keeps_the_checksum():
    data = changed(("thresholds", "min_trip_m"), 500)
    assert checksum(unpack(data)) == msgpack.unpackb(data)["checksum"]


@pytest.mark.filterwarnings("error")
def test_odd_value_anywhere_gives_a_refusal_or_a_model_that_works():
    rng, worked = random.Random(0), 0
    samples = samples_of(([0, 5] + [30] * 80 + [5] + [0] * 125) * 2)
    for path in paths(msgpack.unpackb(RELEASED)["model"], rng):
        for value in [MISSING, *rng.sample(ODD_VALUES, 3), *rng.sample(ODD_NUMBERS, 4)]:
            try:
                model = unpack(changed(path, value))
            except InputError:
                continue
            assert np.allclose(Estimator(model).feed(samples).probabilities.sum(axis=1), 1), (path, value)
            assert "shifts" in str(model.trained_on)
            worked += 1
    assert worked > 20


def test_model_survives_the_round_trip_within_16_kib(example_model):
    data = pack(example_model)
    assert len(data) <= MAX_BYTES
    assert pack(unpack(data)) == data


def test_cut_anywhere_is_refused(example_model):
    data = pack(example_model)
    for length in [*range(100), *range(100, len(data), 53)]:
        with pytest.raises(InputError, match=r"cut or damaged|not a tripcast model"):
            unpack(data[:length])


def test_flipped_bit_is_refused(example_model):
    data = pack(example_model)
    for place in [*range(100), *range(100, len(data), 53)]:
        for bit in (place % 8, 7):
            with pytest.raises(InputError):
                unpack(data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :])


@pytest.mark.parametrize("data", [b"time_s,speed_kmh\n", msgpack.packb({"a": 1}), pickle.dumps([1])])
def test_foreign_file_is_refused(data):
    with pytest.raises(InputError, match="not a tripcast model"):
        unpack(data)


def test_newer_format_says_to_upgrade():
    with pytest.raises(InputError, match=r"format 99 is newer.*upgrade"):
        unpack(msgpack.packb({"format": "tripcast-model", "version": 99, "anything": "else"}))


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        (("transition", 1), [0.5, 0.5, 0.5], "row 2 of transition"),
        (("initial",), [0.5, 0.5], "initial has shape"),
        (("initial", 2), float("nan"), "not finite"),
        (("thresholds", "trip_idle_s"), -1, "trip_idle_s is -1"),
        (("thresholds", "max_age_s"), True, "thresholds.max_age_s has a value that is not a number"),
        (("thresholds", "max_age_s"), MISSING, "thresholds.max_age_s is missing"),
        (("forecast", "weights", 0, 0, 0), 0.5, "forecast.weights has a value that is not a whole number"),
        (("trained_on", "hours"), "57", "trained_on.hours"),
        (("trained_on", "last_date"), 2023, "trained_on.last_date is not a date"),
        (("trained_on", "fingerprints", 0), [1], "trained_on.fingerprints"),
        (("calibration_id",), 70_000, "calibration_id"),
    ],
)
def test_wrong_content_under_a_right_checksum_is_named(path, value, fault):
    with pytest.raises(InputError, match=fault):
        unpack(changed(path, value))
