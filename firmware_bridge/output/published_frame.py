"""The frame that carries the estimate to the energy manager. `tripcast.dbc` defines its layout."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from predictor.errors import InputError
from predictor.estimator import NO_CLASS, Estimates
from predictor.model import MAX_CLASSES

_DBC = Path(__file__).with_name("tripcast.dbc").read_text()
_DBC_EXTENDED_FLAG = 1 << 31
# Read without cantools, which the daemon would load for nothing else.
_START_BIT = {name: int(start) for name, start in re.findall(r"SG_ (\w+) : (\d+)\|", _DBC)}
_PROBABILITIES = [f"Probability{number}" for number in range(1, MAX_CLASSES + 1)]
_FIELDS = ["TripClass", "SnippetClass", "Status", "Counter", "CalibrationId", *_PROBABILITIES]
_WEIGHTS = np.array([1 << _START_BIT[name] for name in _FIELDS])
_CLASS_CODES = np.array([7 if number == NO_CLASS else number for number in range(MAX_CLASSES + 1)])
_NO_PROBABILITY = 127
COUNTER_PERIOD = 16


@dataclass(frozen=True)
class Identifier:
    """Up to 0x7FF it is an 11-bit identifier, and above that a 29-bit one."""

    value: int

    @classmethod
    def parse(cls, text: str) -> "Identifier":
        if not re.fullmatch(r"(0[xX])?[01]?[0-9a-fA-F]{1,7}", text):
            raise InputError(f"identifier {text}: give it in hexadecimal, up to 0x1FFFFFFF, as in 0x18FFA780")
        return cls(int(text, 16))

    @property
    def extended(self) -> bool:
        return self.value > 0x7FF

    def __str__(self) -> str:
        """As candump writes it."""
        return f"{self.value:08X}" if self.extended else f"{self.value:03X}"


DEFAULT_IDENTIFIER = Identifier(0x18FFA780)


def dbc_text(identifier: Identifier = DEFAULT_IDENTIFIER) -> str:
    default, wanted = (i.value | _DBC_EXTENDED_FLAG * i.extended for i in (DEFAULT_IDENTIFIER, identifier))
    return _DBC.replace(str(default), str(wanted))


def encode(estimates: Estimates, calibration_id: int, first_counter: int) -> NDArray[np.uint8]:
    """The payloads (seconds, 8)."""
    count, classes = estimates.probabilities.shape
    fields = np.empty((len(_FIELDS), count), np.int64)
    fields[5 + classes :] = _NO_PROBABILITY
    fields[0] = _CLASS_CODES[estimates.trip_class]
    fields[1] = _CLASS_CODES[estimates.snippet_class]
    fields[2] = estimates.status
    fields[3] = np.arange(first_counter, first_counter + count) % COUNTER_PERIOD
    fields[4] = calibration_id
    fields[5 : 5 + classes] = np.fmin(np.rint(estimates.probabilities.T * 100), _NO_PROBABILITY)
    payloads: NDArray[np.uint8] = _WEIGHTS.dot(fields).astype("<u8").view(np.uint8).reshape(count, 8)
    payloads[:, _START_BIT["Checksum"] // 8] = checksum(payloads)
    return payloads


def checksum(payloads: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """CRC-8 SAE J1850 of the first seven bytes of payloads (..., 8)."""
    crc: NDArray[np.uint8] = np.bitwise_xor.reduce(_CRC_BY_PLACE[_PLACES, payloads[..., :7]], axis=-1)
    return crc


def _crc_tables() -> NDArray[np.uint8]:
    """A CRC is linear: it is the XOR of one table entry for each byte and its place."""
    crc = np.arange(256)
    tables: list[NDArray[np.int64]] = []
    for _ in range(7):
        for _ in range(8):
            crc = (crc << 1 ^ (crc >> 7) * 0x1D) & 0xFF
        tables.insert(0, crc)
    tables[0] = tables[0][np.arange(256) ^ 0xFF] ^ 0xFF  # the initial value and the final XOR
    return np.array(tables, dtype=np.uint8)


_CRC_BY_PLACE = _crc_tables()
_PLACES = np.arange(7)
