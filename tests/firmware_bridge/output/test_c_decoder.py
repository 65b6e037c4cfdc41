import ctypes
import math
import re
import shutil
import subprocess
import sys

import pytest

from firmware_bridge.model_store import load_model
from firmware_bridge.output.published_frame import dbc_text, encode
from predictor.estimator import Estimator, Status
from tests.daemon_bench import FRAME, MODEL
from tests.support import ROOT, samples_of, tripcast
from tests.synthetic import synthetic_shift

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


class Place(ctypes.Structure):
    _fields_ = (
        ("located", ctypes.c_bool),
        ("has_charge_target", ctypes.c_bool),
        ("run", ctypes.c_uint8),
        ("charge_target_half_percent", ctypes.c_uint8),
        ("to_terminal_m", ctypes.c_uint16),
        ("to_terminal_s", ctypes.c_uint16),
    )


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    (folder / "tripcast.dbc").write_text(dbc_text())
    generate = [sys.executable, "-m", "cantools", "generate_c_source", "--no-floating-point-numbers", "tripcast.dbc"]
    build = [
        "cc",
        "-std=c99",
        "-Wall",
        "-Werror",
        "-shared",
        "-fPIC",
        "-I.",
        "tripcast.c",
        ROOT / "deploy/ecu/receiver.c",
    ]
    for command in (generate, build):
        subprocess.run(command, cwd=folder, check=True)
    library = ctypes.CDLL(folder / "a.out")
    library.trip_receiver_class.restype = ctypes.c_uint8
    library.route_receiver_place.restype = Place
    return library


@pytest.fixture(scope="module")
def estimates():
    return Estimator(load_model(MODEL)).feed(
        samples_of([*synthetic_shift(0, trip_m=2000), *[90] * 20, *[math.nan] * 9])
    )


def classes(library, payloads, calibration_id=7):
    receiver, seen = (ctypes.c_uint16 * 8)(calibration_id), []
    for second, payload in enumerate(map(bytes, payloads)):
        library.trip_receiver_hear(receiver, payload, ctypes.c_size_t(len(payload)), 1000 * second)
        seen.append(library.trip_receiver_class(receiver, 1000 * second))
    return seen


def test_generated_decoder_gives_the_class_or_falls_back_by_status(library, estimates):
    assert set(estimates.status) == set(Status)
    expected = estimates.trip_class * (estimates.status >= Status.TRACKING)
    assert classes(library, encode(estimates, 7, 0)) == expected.tolist()


def test_receiver_falls_back_on_another_model_a_bad_checksum_or_a_frozen_counter(library, estimates):
    payloads, first = encode(estimates, 7, 0)[:5], estimates.trip_class[0]
    assert classes(library, payloads, calibration_id=8) == [0] * 5
    assert classes(library, [payloads[0]] * 5) == [first] * 3 + [0] * 2
    payloads[2, 1] ^= 1
    assert classes(library, payloads) == [first, first, 0, first, first]


def test_receiver_does_at_each_step_of_the_ecu_test_what_simulate_says(library, tmp_path):
    printed = tripcast("simulate", "--ecu-test", "--model", MODEL, "-o", tmp_path / "test.log").stdout
    steps = re.findall(r"^ *(\d+)  (.*?)  +(use .*)", printed, re.MULTILINE)
    frames = re.findall(r"\((\d+)\.0+\) can0 (\w+)#(\w+)", (tmp_path / "test.log").read_text())
    trip, route = (ctypes.c_uint32 * 4)(load_model(MODEL).calibration_id), (ctypes.c_uint32 * 4)()
    hear = {"18FFA780": (library.trip_receiver_hear, trip), "18FFA880": (library.route_receiver_hear, route)}
    seen, end_s = [], int(frames[-1][0]) + 1
    for second in range(end_s):
        for _, identifier, payload in (frame for frame in frames if int(frame[0]) == second):
            function, receiver = hear[identifier]
            function(receiver, bytes.fromhex(payload), ctypes.c_size_t(8), 1000 * second)
        place = library.route_receiver_place(route, trip, 1000 * second)
        seen.append((library.trip_receiver_class(trip, 1000 * second), place))

    for (start, _, expected), (stop, _, _) in zip(steps, [*steps[1:], (end_s, "", "")], strict=True):
        wanted_class = int(expected[10]) if expected.startswith("use class") else 0
        for trip_class, place in seen[int(start) + (2 if "within 3 s" in expected else 0) : int(stop)]:
            assert (trip_class, place.located) == (wanted_class, "and the place" in expected), expected
            assert place.has_charge_target == (place.located and "no target" not in expected)
    assert {sent for _, sent, _ in steps} >= {"bad checksum", "frozen counter", "silence"}
    run = [place for _, place in seen if place.located][:21]
    assert [(p.run, p.to_terminal_m, p.to_terminal_s, p.charge_target_half_percent) for p in run[::10]] == [
        (1, 200, 20, 160),
        (1, 100, 10, 100),
        (1, 0, 0, 40),
    ]
    sent = [
        FRAME.decode(bytes.fromhex(payload), False) for _, identifier, payload in frames if identifier == "18FFA780"
    ]
    assert {signals["Status"] for signals in sent} == set(Status)
    assert {trip_class for trip_class, _ in seen} == {0, 1, 2, 3}
