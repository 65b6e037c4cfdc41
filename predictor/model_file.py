"""The model as msgpack bytes, validated whole on the way in."""

import zlib
from dataclasses import asdict, fields, replace
from typing import Any

import msgpack
import numpy as np

from predictor.arrays import Floats, Ints
from predictor.classes import Classes
from predictor.errors import InputError
from predictor.familiarity import Familiar
from predictor.fused.evidence import width
from predictor.fused.forecast import Forecast
from predictor.fused.patterns import PROFILE_CELLS, STYLE, Patterns, Route, situations
from predictor.model import MAX_CALIBRATION_ID, MAX_CLASSES, MIN_CLASSES, Model, TrainingData
from predictor.statistics import STATISTICS
from predictor.thresholds import Thresholds

FORMAT = "tripcast-model"
VERSION = 1
MAX_BYTES = 16 * 1024
_J1939_VALID_VALUES = 0xFB00


def to_plain(model: Model) -> dict[str, Any]:
    """The model as numbers, strings, lists and maps."""
    return asdict(model, dict_factory=lambda items: {k: _plain(v) for k, v in items})


def checksum(model: Model) -> int:
    return zlib.crc32(msgpack.packb(to_plain(model)))


def with_hashed_calibration_id(model: Model) -> Model:
    return replace(model, calibration_id=checksum(replace(model, calibration_id=0)) % _J1939_VALID_VALUES)


def pack(model: Model) -> bytes:
    file = {"format": FORMAT, "version": VERSION, "checksum": checksum(model), "model": to_plain(model)}
    return bytes(msgpack.packb(file))


def looks_like_a_model(data: bytes) -> bool:
    return FORMAT.encode() in data[:32]


def unpack(data: bytes) -> Model:
    if not looks_like_a_model(data):
        raise InputError("not a tripcast model; `tripcast train` makes one")
    try:
        return _model(_checked_content(data))
    except KeyError as error:
        raise InputError(f"the model lacks its {error}; copy it again or retrain") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"the model is cut or damaged ({error}); copy it again or retrain") from error


def _checked_content(data: bytes) -> Any:
    # The version comes first: a later format may be larger, or have another checksum.
    reader = msgpack.Unpacker(max_buffer_size=len(data))
    reader.feed(data)
    try:
        reader.read_map_header()
        head = {reader.unpack(): reader.unpack() for _ in ("format", "version")}
    except msgpack.UnpackException as error:
        raise ValueError("its header is incomplete") from error
    if head["version"] > VERSION:
        raise InputError(f"model format {head['version']} is newer than this tripcast's ({VERSION}); upgrade tripcast")
    _require(head == {"format": FORMAT, "version": VERSION}, "its header is wrong")
    _require(len(data) <= MAX_BYTES, f"it is larger than {MAX_BYTES} bytes")
    file = msgpack.unpackb(data)
    _require(zlib.crc32(msgpack.packb(file["model"])) == file["checksum"], "its checksum is wrong")
    return file["model"]


def _model(plain: Any) -> Model:
    trips, snippets = _classes("trips", plain["trips"]), _classes("snippets", plain["snippets"])
    calibration_id = plain["calibration_id"]
    _require(
        type(calibration_id) is int and 0 <= calibration_id <= MAX_CALIBRATION_ID,
        "calibration_id is out of range",
    )
    _array(plain["trained_on"], "class_shares", len(trips))
    return Model(
        thresholds=Thresholds(**plain["thresholds"]),
        trips=trips,
        snippets=snippets,
        initial=_distributions(plain, "initial", len(trips)),
        transition=_distributions(plain, "transition", len(trips), len(trips)),
        emission=_distributions(plain, "emission", len(trips), len(snippets)),
        familiar=Familiar(*(_positive(plain["familiar"], limit.name) for limit in fields(Familiar))),
        forecast=_forecast(plain["forecast"], trips),
        trained_on=TrainingData(**plain["trained_on"]),
        calibration_id=calibration_id,
    )


def _classes(level: str, plain: Any) -> Classes:
    features, count = tuple(plain["features"]), len(plain["centroids"])
    _require(bool(features) and set(features) <= set(STATISTICS), f"the features of {level} are unknown")
    _require(MIN_CLASSES <= count <= MAX_CLASSES, f"{level} have {count} classes")
    minimum, maximum = _array(plain, "minimum", len(features)), _array(plain, "maximum", len(features))
    _require(bool((minimum <= maximum).all()), f"a minimum of {level} is above its maximum")
    return Classes(features, minimum, maximum, _array(plain, "centroids", count, len(features)))


def _forecast(plain: Any, trips: Classes) -> Forecast:
    route, bands = _route(plain["route"], trips), len(plain["weights"])
    edges_m = _array(plain, "band_edges_m", bands - 1)
    _require(bool((np.diff(edges_m) >= 0).all()), "band_edges_m decreases")
    return Forecast(route, edges_m, _integers(plain, "weights", bands, len(trips) - 1, width(route, len(trips))))


def _route(plain: Any, trips: Classes) -> Route:
    features, patterns = tuple(plain["features"]), _patterns(plain["patterns"])
    _require(features == trips.features + STYLE, "the route's features are not those of the trips")
    _, class_axes, cells = np.shape(plain["usual_so_far"])
    _require(min(class_axes, cells) > 0, "usual_so_far is empty")
    return Route(
        patterns=patterns,
        features=features,
        origin=_array(plain, "origin", len(features)),
        axes=_array(plain, "axes", len(features), class_axes + len(STYLE)),
        usual_so_far=_integers(plain, "usual_so_far", len(patterns), class_axes, cells),
        usual_final=_array(plain, "usual_final", len(patterns), class_axes + len(STYLE)),
        **{name: _positive(plain, name) for name in ("cell_m", "usual_trip_m", "usual_layover_s", "usual_shift_s")},
    )


def _patterns(plain: Any) -> Patterns:
    count, lengths = len(plain["profiles_kmh"]), len(plain["lengths_m"])
    lengths_m = _array(plain, "lengths_m", lengths)
    _require(bool((lengths_m > 0).all()), "lengths_m is not positive")
    return Patterns(
        profiles_kmh=_integers(plain, "profiles_kmh", count, PROFILE_CELLS),
        sharpness=_positive(plain, "sharpness"),
        lengths_m=lengths_m,
        following=_distributions(plain, "following", situations(count, lengths), count),
    )


def _positive(plain: Any, name: str) -> float:
    _require(bool(_array(plain, name) > 0), f"{name} is not positive")
    return float(plain[name])


def _integers(plain: Any, name: str, *shape: int) -> Ints:
    return _array(plain, name, *shape).astype(np.int64)


def _array(plain: Any, name: str, *shape: int) -> Floats:
    values = np.array(plain[name], dtype=np.float64)
    _require(values.shape == shape, f"{name} has shape {values.shape}, not {shape}")
    _require(bool(np.isfinite(values).all()), f"{name} has a value that is not finite")
    return values


def _distributions(plain: Any, name: str, *shape: int) -> Floats:
    values = _array(plain, name, *shape)
    for number, row in enumerate(np.atleast_2d(values), 1):
        _require(row.min() > 0 and abs(row.sum() - 1) < 1e-6, f"row {number} of {name} is not positive with sum 1")
    return values


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray) else value
