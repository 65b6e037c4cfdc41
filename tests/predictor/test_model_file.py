import pickle
import zlib

import msgpack
import pytest

from predictor.errors import InputError
from predictor.model_file import MAX_BYTES, pack, unpack


def test_model_survives_the_round_trip_within_16_kib(example_model):
    data = pack(example_model)
    assert len(data) <= MAX_BYTES
    assert pack(unpack(data)) == data


def test_cut_anywhere_is_refused(example_model):
    data = pack(example_model)
    for length in [*range(100), *range(100, len(data), 13)]:
        with pytest.raises(InputError, match=r"cut or damaged|not a tripcast model"):
            unpack(data[:length])


def test_flipped_bit_is_refused(example_model):
    data = pack(example_model)
    for place in [*range(100), *range(100, len(data), 13)]:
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
    ("key", "value", "fault"),
    [
        ("transition", [[0.4, 0.3, 0.3], [0.5, 0.5, 0.5], [0.4, 0.3, 0.3]], "row 2 of transition"),
        ("initial", [0.5, 0.5], "initial has shape"),
        ("initial", [0.5, 0.5, float("nan")], "not finite"),
        ("thresholds", {"trip_idle_s": 120}, "thresholds.idle_speed_kmh is missing"),
        ("calibration_id", 70_000, "calibration_id"),
    ],
)
def test_wrong_content_under_a_right_checksum_is_named(example_model, key, value, fault):
    file = msgpack.unpackb(pack(example_model))
    file["model"][key] = value
    file["checksum"] = zlib.crc32(msgpack.packb(file["model"]))
    with pytest.raises(InputError, match=fault):
        unpack(msgpack.packb(file))
