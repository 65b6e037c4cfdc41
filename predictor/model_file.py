"""The envelope of a model file: its name, version and checksum. `formats/` writes and reads what is inside."""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import msgpack

from predictor.errors import InputError
from predictor.formats import model_v1, model_v2, model_writer
from predictor.formats.fields import Fields, require
from predictor.model import Model


class _Version(NamedTuple):
    read: Callable[[Fields], Model]
    max_bytes: int


FORMAT = "tripcast-model"
_VERSIONS = {1: _Version(model_v1.read, model_v1.MAX_BYTES), 2: _Version(model_v2.read, model_v2.MAX_BYTES)}
VERSION = max(_VERSIONS)
MAX_BYTES = max(version.max_bytes for version in _VERSIONS.values())


def checksum(model: Model) -> int:
    """The checksum in the model's file, which is also its identity."""
    return _crc(model_writer.content(model))


def pack(model: Model) -> bytes:
    content = model_writer.content(model)
    file = {"format": FORMAT, "version": model_writer.version_for(model), "checksum": _crc(content), "model": content}
    return bytes(msgpack.packb(file))


def looks_like_a_model(data: bytes) -> bool:
    return FORMAT.encode() in data[:32]


def unpack(data: bytes) -> Model:
    if not looks_like_a_model(data):
        raise InputError("not a tripcast model; `tripcast train` makes one")
    try:
        version = _version(data)
        require(len(data) <= version.max_bytes, f"it is larger than {version.max_bytes} bytes")
        file = msgpack.unpackb(data)
        require(_crc(file.get("model")) == file.get("checksum"), "its checksum is wrong")
        return version.read(Fields(file.get("model")))
    except (ValueError, TypeError) as error:
        raise InputError(f"the model is cut or damaged ({error}); copy it again or retrain") from error


def _version(data: bytes) -> _Version:
    """Reads only the first two keys: a later format may be larger, or have another checksum."""
    reader = msgpack.Unpacker(max_buffer_size=len(data))
    reader.feed(data)
    try:
        reader.read_map_header()
        format_key, name, version_key, number = [reader.unpack() for _ in range(4)]
    except msgpack.UnpackException as error:
        raise ValueError("its header is incomplete") from error
    named = (format_key, name, version_key) == ("format", FORMAT, "version")
    require(named and type(number) is int and number > 0, "its header is wrong")
    if number > VERSION:
        raise InputError(f"model format {number} is newer than this tripcast's ({VERSION}); upgrade tripcast")
    return _VERSIONS[number]


def _crc(content: Any) -> int:
    return zlib.crc32(msgpack.packb(content))
