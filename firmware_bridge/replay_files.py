"""Estimates as text: CSV rows, and the published frames as a candump log.

Lines are built as columns of characters, ten times faster than formatting each row. NUL marks an unused place.
"""

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.published_frame import Identifier
from predictor.arrays import Ints
from predictor.estimator import NO_CLASS, Estimates, Status
from predictor.sampler import NO_SPEED, STEPS_PER_KMH, Samples


def _lookup(words: list[str]) -> NDArray[np.bytes_]:
    return np.array(words, dtype=np.bytes_)


_STATUS = _lookup([f",{status.name.lower()}" for status in Status])
_CLASS = _lookup(["," if number == NO_CLASS else f",{number}" for number in range(10)])
_DIGITS = _lookup([f"{number:03}" for number in range(1000)])
_PROBABILITY = _lookup([*(f",{number / 1000:.3f}" for number in range(1001)), ","])
_WHOLE_KMH = _lookup([*(f",{number}" for number in range(256)), ","])
_FRACTION_KMH = _lookup([*(f"{steps / 256:.3f}"[1:] for steps in range(256)), ""])
_HEX = _lookup([f"{byte:02X}" for byte in range(256)])


def csv_header(trip_classes: int) -> bytes:
    probabilities = "".join(f",p{number}" for number in range(1, trip_classes + 1))
    return f"time_s,speed_kmh,status,trip_class,snippet_class{probabilities}\n".encode()


def csv_rows(samples: Samples, estimates: Estimates | None) -> bytes:
    """Without estimates, the rows end after the speed."""
    whole, fraction = np.where(samples.speed == NO_SPEED, -1, np.divmod(samples.speed, STEPS_PER_KMH))
    columns = [_integers(samples.second), _WHOLE_KMH[whole], _FRACTION_KMH[fraction]]
    if estimates is not None:
        thousandths = np.fmin(np.rint(estimates.probabilities * 1000), 1001).astype(np.intp)
        columns += _STATUS[estimates.status], _CLASS[estimates.trip_class], _CLASS[estimates.snippet_class]
        columns.append(_PROBABILITY[thousandths])
    return _lines(*columns)


def candump_lines(second: Ints, identifier: Identifier, payloads: NDArray[np.uint8]) -> bytes:
    opening, middle = (np.full(len(second), text.encode()) for text in ("(", f".000000) can0 {identifier}#"))
    return _lines(opening, _integers(second), middle, _HEX[payloads])


def _integers(values: Ints) -> NDArray[np.bytes_]:
    """Seconds run on, so all but their last three digits rarely change, and are formatted once."""
    if not len(values) or values.min() < 1000:
        return values.astype(np.bytes_)
    thousands, units = np.divmod(values, 1000)
    distinct, which = np.unique(thousands, return_inverse=True)
    return np.char.add(_lookup(list(map(str, distinct)))[which], _DIGITS[units])


def _lines(*columns: NDArray[np.bytes_]) -> bytes:
    count = len(columns[0])
    if not count:
        return b""
    characters = [np.ascontiguousarray(c).view(np.uint8).reshape(count, -1) for c in (*columns, np.full(count, b"\n"))]
    return np.concatenate(characters, axis=1).tobytes().replace(b"\0", b"")
