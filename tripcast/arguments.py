"""Checks what a program passes to the Python API, as argparse does for the command line."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from numbers import Integral, Real
from pathlib import Path
from types import NoneType
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from firmware_bridge import model_store
from firmware_bridge.speed.source import InputOptions
from predictor.arrays import Floats
from predictor.errors import InputError
from predictor.estimator import Method
from predictor.model import Model

AnyPath: TypeAlias = str | os.PathLike[str]
Logs: TypeAlias = AnyPath | Iterable[AnyPath]

INPUT_TYPES = {option.name: option.type for option in fields(InputOptions)}
# For an option's type: what stands for it, and its name in a message.
_ACCEPTED: dict[type, tuple[Any, str]] = {
    bool: (bool | np.bool_, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


def path_of(name: str, value: object) -> Path:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text or "\0" in text:
        raise _wrong(name, value, "a path")
    return Path(text)


def paths_of(name: str, logs: object) -> list[Path]:
    """Of one path, or of several."""
    if np.iterable(logs) and not isinstance(logs, str | bytes | os.PathLike):
        if hasattr(logs, "read") or hasattr(logs, "columns"):  # these would iterate over lines, or column names
            raise _wrong(name, logs, "a path, or a list of paths")
        return [path_of(f"one of {name}", log) for log in logs]
    return [path_of(name, logs)]


def model_at(name: str, path: object) -> Model:
    checked = path_of(name, path)
    return model_store.load_model(path if isinstance(path, str) else checked)  # "./example" is a file


def model_of(name: str, model: object) -> Model:
    if not isinstance(model, Model | str | os.PathLike):
        raise _wrong(name, model, "a Model, or the path of one")
    return model if isinstance(model, Model) else model_at(name, model)


def method_of(method: object) -> Method:
    if not isinstance(method, str) or method not in list(Method):
        raise _wrong("method", method, " or ".join(Method))
    return Method(method)


def speeds_of(speed_kmh: ArrayLike) -> Floats:
    try:
        given = np.asarray(speed_kmh)
        numbers = given.dtype.kind in "iuf"
        mixed = given.dtype.kind == "O" and not any(isinstance(speed, str | bytes) for speed in given.flat)
        if (numbers or mixed) and given.size in (0, max(given.shape, default=1)):
            return np.asarray(speed_kmh, dtype=np.float64).ravel()
    except (TypeError, ValueError, OverflowError):
        pass
    raise _wrong("speed_kmh", speed_kmh, "a number or one column of numbers, with NaN or None for no reading")


def options_of(given: Mapping[str, object], *groups: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The keywords of each group of names and types. None, where a type allows it, is as if left out."""
    known = [name for types in groups for name in types]
    for name in given:
        if name not in known:
            raise InputError(f"unknown option '{name}'; the options are {', '.join(known)}")
    return [
        {
            name: _option(name, given[name], kind)
            for name, kind in types.items()
            if name in given and not (given[name] is None and NoneType in get_args(kind))
        }
        for types in groups
    ]


@contextmanager
def file_errors() -> Iterator[None]:
    """A fault of a named file is bad input. A full or failing disk is not."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            raise
        raise InputError(f"{error.filename}: {error.strerror}; check the path") from error


def _option(name: str, value: object, kind: Any) -> Any:
    kinds = get_args(kind) or (kind,)
    if Path in kinds:
        return path_of(name, value)
    accepted, words = _ACCEPTED[kinds[0]]
    if not isinstance(value, accepted) or (isinstance(value, bool) and kinds[0] is not bool):
        raise _wrong(name, value, words)
    return kinds[0](value)


def _wrong(name: str, value: object, wanted: str) -> InputError:
    shown = " ".join(reprlib.repr(value).split())
    return InputError(f"{name} is {shown}; it must be {wanted}")
