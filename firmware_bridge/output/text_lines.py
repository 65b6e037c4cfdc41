"""Estimates as text: CSV rows, and the published frames as a candump log.

Lines are built as columns of characters, ten times faster than formatting each row. NUL marks an unused place.
"""

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.output.published_frame import Identifier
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
    columns = [*_integers(samples.second), _WHOLE_KMH.take(whole), _FRACTION_KMH.take(fraction)]
    if estimates is not None:
        thousandths = np.fmin(np.rint(estimates.probabilities * 1000), 1001).astype(np.intp)
        columns += (
            _STATUS.take(estimates.status),
            _CLASS.take(estimates.trip_class),
            _CLASS.take(estimates.snippet_class),
        )
        columns.append(_PROBABILITY.take(thousandths))
    return _lines(*columns)


def candump_lines(second: Ints, identifier: Identifier, payloads: NDArray[np.uint8]) -> bytes:
    opening, middle = (np.full(len(second), text.encode()) for text in ("(", f".000000) can0 {identifier}#"))
    return _lines(opening, *_integers(second), middle, _HEX.take(payloads))


def _integers(values: Ints) -> list[NDArray[np.bytes_]]:
    """Seconds run on, so all but their last three digits rarely change, and are formatted once."""
    if not len(values) or values.min() < 1000:
        return [_lookup(list(map(str, values.tolist())))]
    thousands, units = np.divmod(values, 1000)
    starts = np.concatenate(([0], (thousands[1:] != thousands[:-1]).nonzero()[0] + 1))
    leading = _lookup(list(map(str, thousands[starts]))).repeat(np.diff(starts, append=len(values)))
    return [leading, _DIGITS.take(units)]


def _lines(*columns: NDArray[np.bytes_]) -> bytes:
    count = len(columns[0])
    if not count:
        return b""
    parts = [np.ascontiguousarray(column).reshape(count, -1) for column in (*columns, np.full(count, b"\n"))]
    lines = np.empty(count, [("", f"V{part.itemsize * part.shape[1]}") for part in parts])
    for name, part in zip(lines.dtype.names or (), parts, strict=True):
        lines[name] = part.view(lines.dtype[name]).ravel()
    return lines.tobytes().translate(None, b"\0")
