"""Any state as values that msgpack takes, with each field under its name.

State is made of dataclasses, named tuples, lists, tuples, numpy arrays, numbers, strings and None. A field that was not
stored takes its default, so a new field with a default needs no migration.
"""

import io
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

State = TypeVar("State")
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def stored(value: Any) -> Any:
    """A copy, which later changes to the state leave alone."""
    if is_dataclass(value):
        return {field.name: stored(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return {name: stored(item) for name, item in value._asdict().items()}
    if isinstance(value, list | tuple):
        return [stored(item) for item in value]
    if isinstance(value, np.ndarray):
        npy = io.BytesIO()
        np.save(npy, value, allow_pickle=False)
        return npy.getvalue()
    return value


def restored(kind: type[State], saved: dict[str, Any]) -> State:
    """The dataclass or named tuple that was stored."""
    hints = _hints(kind)
    return kind(**{name: _value(hints[name], item) for name, item in saved.items()})


def _value(hint: Any, saved: Any) -> Any:
    if isinstance(saved, bytes):
        return np.load(io.BytesIO(saved), allow_pickle=False)
    if not isinstance(saved, dict | list):
        return saved
    if get_origin(hint) in (Union, UnionType):
        (hint,) = set(get_args(hint)) - {NoneType}
    if isinstance(saved, dict):
        return restored(hint, saved)
    sequence, item_hints = get_origin(hint), get_args(hint)
    if sequence is list or item_hints[-1] is Ellipsis:
        return sequence(_value(item_hints[0], item) for item in saved)
    return tuple(_value(item_hint, item) for item_hint, item in zip(item_hints, saved, strict=True))
