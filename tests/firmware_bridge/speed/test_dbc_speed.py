import math
import random

import cantools
import pytest

from firmware_bridge.speed.dbc_speed import DbcSpeed
from predictor.errors import InputError
from predictor.senders import Sender
from tests.support import public

DBC = """VERSION ""
BO_ 291 Motion: 8 ECU
 SG_ Speed : 23|12@0- (0.05,1) [-50|50] "m/s" ECU
 SG_ Unitless : 32|8@1+ (1,0) [0|0] "" ECU
BO_ 292 Wheels: 8 ECU
 SG_ Speed : 0|16@1+ (0.01,0) [0|0] "kph" ECU
BO_ 2566844672 CCVS: 8 ECU
 SG_ WheelBasedVehicleSpeed : 8|16@1+ (0.001,0) [0|0] "km/h" ECU
"""


@pytest.fixture
def dbc(tmp_path):
    (tmp_path / "a.dbc").write_text(DBC + 'CM_ SG_ 291 Speed "a "quoted" word";\nVAL_ 291 Speed 0 ;;\n')
    return tmp_path / "a.dbc"


def test_speed_is_cantools_value_in_kmh_and_invalid_outside_its_range(dbc):
    ours, theirs, rng = DbcSpeed(dbc, "motion.speed", None), cantools.database.load_string(DBC), random.Random(0)
    for data in (rng.randbytes(8) for _ in range(200)):
        value = theirs.decode_message(291, data)["Speed"]
        assert ours.decode(291, False, data)[0] == pytest.approx(
            value * 3.6 if abs(value) < 50.01 else math.nan, nan_ok=True
        )
    assert ours.decode(291, False, bytes(4))[0] == 3.6
    assert math.isnan(ours.decode(291, False, bytes(3))[0])
    assert ours.decode(291, True, bytes(8)) is None


def test_j1939_signal_takes_any_priority_prefers_its_address_and_knows_not_available(dbc):
    decoder = DbcSpeed(dbc, "WheelBasedVehicleSpeed", None)
    own, other = (decoder.decode(identifier, True, b"\0\xe8\x03" + bytes(5)) for identifier in (0x0CFEF100, 0x18FEF10B))
    assert own[0] == other[0] == 1
    assert Sender.unpack(own[1]).rank < Sender.unpack(other[1]).rank
    assert math.isnan(decoder.decode(0x18FEF100, True, b"\0\0\xfb" + bytes(5))[0])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("VehicleSped", "one of: CCVS.WheelBasedVehicleSpeed, "),
        (None, "which signal is the speed"),
        ("Speed", "several signals.*Motion.Speed, Wheels.Speed$"),
        ("Unitless", "--speed-unit"),
    ],
)
def test_wrong_or_missing_name_lists_the_likely_ones(dbc, name, cause):
    with pytest.raises(InputError, match=cause):
        DbcSpeed(dbc, name, None)


def test_given_unit_fills_in_but_never_overrides_the_dbc(dbc):
    assert DbcSpeed(dbc, "Unitless", "m/s").decode(291, False, bytes([0, 0, 0, 0, 10, 0, 0, 0]))[0] == 36
    assert DbcSpeed(dbc, "Wheels.Speed", "km/h").decode(292, False, b"\x64" + bytes(7))[0] == 1
    with pytest.raises(InputError, match="Speed is in km/h, but --speed-unit says m/s"):
        DbcSpeed(dbc, "Wheels.Speed", "m/s")


def test_real_dbc_that_cantools_rejects_still_gives_its_speed():
    decoder = DbcSpeed(public("can/car/toyota_new_mc_pt_generated.dbc"), "SPEED.SPEED", None)
    assert decoder.decode(180, False, bytes.fromhex("00000000000B7A00"))[0] == pytest.approx(29.38)
