import ctypes
import math
import shutil
import subprocess
import sys

import pytest

from firmware_bridge.bench.synthetic import synthetic_shift
from firmware_bridge.output.published_frame import dbc_text, encode
from predictor.estimator import Estimator, Status
from tests.support import ROOT, samples_of

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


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
    return library


@pytest.fixture(scope="module")
def estimates(example_model):
    return Estimator(example_model).feed(samples_of([*synthetic_shift(0, trip_m=2000), *[90] * 20, *[math.nan] * 9]))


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
