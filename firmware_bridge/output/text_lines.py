"""Estimates as text: CSV rows, and the published frames as a candump log.

Lines are built as columns of characters, ten times faster than formatting each row. NUL marks an unused place.
"""

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.links.identifier import Identifier
from firmware_bridge.output.published_frame import Identifiers, encode, encode_places
from predictor.arrays import Floats, Ints
from predictor.estimator import NO_CLASS, Estimates, Status
from predictor.place.places import NO_RUN, Places
from predictor.sampler import NO_SPEED, STEPS_PER_KMH, Samples

Column = NDArray[np.bytes_]

PLACE_HEADER = b",run,to_terminal_m,to_terminal_s,charge_target"


def _lookup(words: list[str]) -> Column:
    return np.array(words, dtype=np.bytes_)


# In a table that ends with an empty field, that entry stands for "not available".
_EMPTY = -1
_STATUS = _lookup([f",{status.name.lower()}" for status in Status])
_CLASS = _lookup(["," if number == NO_CLASS else f",{number}" for number in range(10)])
_RUN = _lookup(["," if number == NO_RUN else f",{number}" for number in range(100)])
_DIGITS = _lookup([f"{number:03}" for number in range(1000)])
_NUMBER = _lookup([*(f",{number}" for number in range(1000)), ","])
_PROBABILITY = _lookup([*(f",{thousandths / 1000:.3f}" for thousandths in range(1001)), ","])
_PERCENT = _lookup([*(f",{tenths / 10:.1f}" for tenths in range(1001)), ","])
_FRACTION_KMH = _lookup([*(f"{steps / STEPS_PER_KMH:.3f}"[1:] for steps in range(STEPS_PER_KMH)), ""])
_HEX = _lookup([f"{byte:02X}" for byte in range(256)])


def csv_header(trip_classes: int, with_places: bool = False) -> bytes:
    probabilities = "".join(f",p{number}" for number in range(1, trip_classes + 1))
    header = f"time_s,speed_kmh,status,trip_class,snippet_class{probabilities}".encode()
    return header + PLACE_HEADER + b"\n" if with_places else header + b"\n"


def csv_rows(samples: Samples, estimates: Estimates | None) -> bytes:
    """Without estimates, the rows end after the speed. Only a model with a map has the place's columns."""
    whole_kmh, fraction = np.divmod(samples.speed, STEPS_PER_KMH)
    silent = samples.speed == NO_SPEED
    whole_kmh[silent] = fraction[silent] = _EMPTY
    columns = [*_seconds(samples.second), _NUMBER.take(whole_kmh), _FRACTION_KMH.take(fraction)]
    if estimates is not None:
        columns += [
            _STATUS.take(estimates.status),
            _CLASS.take(estimates.trip_class),
            _CLASS.take(estimates.snippet_class),
            _PROBABILITY.take(_rounded(estimates.probabilities * 1000, 1000)),
        ]
        if estimates.places is not None:
            columns += _place_columns(estimates.places)
    return _joined(*columns, np.full(len(silent), b"\n"))


def published_lines(estimates: Estimates, calibration_id: int, identifiers: Identifiers, first_counter: int) -> bytes:
    """The candump lines of each second: the trip frame, and then the route frame of a model with a map."""
    second = estimates.samples.second
    columns = _candump_columns(second, identifiers.trip, encode(estimates, calibration_id, first_counter))
    if estimates.places is not None and identifiers.route:
        columns += _candump_columns(second, identifiers.route, encode_places(estimates.places, first_counter))
    return _joined(*columns)


def _candump_columns(second: Ints, identifier: Identifier, payloads: NDArray[np.uint8]) -> list[Column]:
    opening = np.full(len(second), b"(")
    middle = np.full(len(second), f".000000) can0 {identifier}#".encode())
    return [opening, *_seconds(second), middle, _HEX.take(payloads), np.full(len(second), b"\n")]


def _place_columns(places: Places) -> list[Column]:
    return [
        _RUN.take(places.run),
        *_whole_numbers(places.to_terminal_m),
        *_whole_numbers(places.to_terminal_s),
        _PERCENT.take(_rounded(places.charge_target * 10, 1000)),
    ]


def _rounded(values: Floats, highest: int) -> Ints:
    """From 0 to `highest`, and _EMPTY for NaN."""
    rounded: Ints = np.fmax(np.rint(values.clip(0, highest)), _EMPTY).astype(np.intp)
    return rounded


def _whole_numbers(values: Floats) -> list[Column]:
    number = _rounded(values, 999_999)
    thousands, units = np.divmod(number, 1000)
    long = thousands > 0
    return [_NUMBER.take(np.where(long, thousands, number)), np.where(long, _DIGITS.take(units), b"")]


def _seconds(second: Ints) -> list[Column]:
    """Seconds run on, so all but their last three digits rarely change, and are formatted once."""
    if not len(second) or second.min() < 1000:
        return [_lookup(list(map(str, second.tolist())))]
    thousands, units = np.divmod(second, 1000)
    changes = np.flatnonzero(thousands[1:] != thousands[:-1]) + 1
    starts = np.concatenate(([0], changes))
    lengths = np.diff(starts, append=len(second))
    leading = _lookup(list(map(str, thousands[starts])))
    return [leading.repeat(lengths), _DIGITS.take(units)]


def _joined(*columns: Column) -> bytes:
    """Row by row. A column has one word for each row, or several."""
    count = len(columns[0])
    if not count:
        return b""
    parts = [np.ascontiguousarray(column).reshape(count, -1) for column in columns]
    # As the fields of a record, the parts are copied a row at a time, and not byte by byte.
    record = np.dtype([(f"part{index}", f"V{part[0].nbytes}") for index, part in enumerate(parts)])
    rows = np.empty(count, record)
    for index, part in enumerate(parts):
        rows[f"part{index}"] = part.view(record[index]).ravel()
    return rows.tobytes().translate(None, b"\0")
