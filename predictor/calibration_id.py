"""The CalibrationId names what the published classes mean, which is what an ECU is tuned for."""

import zlib

import msgpack

from predictor.model import Model

_J1939_VALID_VALUES = 0xFB00


def id_of_classes(model: Model) -> int:
    return zlib.crc32(_definitions(model)) % _J1939_VALID_VALUES


def same_id_other_classes(one: Model, other: Model) -> bool:
    """Whether an ECU that is tuned for one would trust the other, whose classes mean something else."""
    return one.calibration_id == other.calibration_id and _definitions(one) != _definitions(other)


def _definitions(model: Model) -> bytes:
    """All that decides the class of a given trip or snippet."""
    levels = [
        [classes.features, classes.minimum.tolist(), classes.maximum.tolist(), classes.centroids.tolist()]
        for classes in (model.trips, model.snippets)
    ]
    limits = [float(model.thresholds.idle_speed_kmh), float(model.thresholds.cruising_mps2)]
    return bytes(msgpack.packb([levels, limits]))
