import math

import cantools
import pytest
from crccheck.crc import Crc8SaeJ1850

from firmware_bridge.bench.synthetic import synthetic_shift
from firmware_bridge.output.published_frame import Identifier, dbc_text, encode
from predictor.estimator import Estimator, Status
from tests.support import samples_of


def test_cantools_and_crccheck_read_back_every_estimate(example_model):
    estimates = Estimator(example_model).feed(samples_of([*synthetic_shift(0, trip_m=1500), *[math.nan] * 6]))
    message = cantools.database.load_string(dbc_text()).get_message_by_frame_id(0x18FFA780)
    for row, payload in enumerate(map(bytes, encode(estimates, 0xBEEF, 14))):
        probabilities = [*estimates.probabilities[row], math.nan]
        assert {name: getattr(value, "name", value) for name, value in message.decode(payload).items()} == {
            "TripClass": estimates.trip_class[row] or "not_available",
            "SnippetClass": estimates.snippet_class[row] or "not_available",
            "Status": Status(estimates.status[row]).name.lower(),
            "Counter": (14 + row) % 16,
            "CalibrationId": 0xBEEF,
            "Checksum": Crc8SaeJ1850.calc(payload[:7]),
            **{
                f"Probability{number}": "not_available" if math.isnan(p) else pytest.approx(p, abs=0.00501)
                for number, p in enumerate(probabilities, 1)
            },
        }
    assert estimates.status[-1] == Status.NO_SPEED


@pytest.mark.parametrize(("text", "extended"), [("0x5A0", False), ("18FF1080", True)])
def test_dbc_follows_the_identifier(text, extended):
    (message,) = cantools.database.load_string(dbc_text(Identifier.parse(text))).messages
    assert (message.frame_id, message.is_extended_frame, message.cycle_time) == (int(text, 16), extended, 1000)
