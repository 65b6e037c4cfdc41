"""Takes values out of a model file's maps, and checks each one's type, shape and range."""

from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predictor.arrays import Floats, Ints

# Far beyond anything that training gives, and near enough to 1 that products of a few cannot overflow.
_LARGEST, _SMALLEST = 10**15, 1e-15
_SUM_TOLERANCE = 1e-6


class Damaged(ValueError):
    """The message says what is wrong, and where."""


def require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise Damaged(fault)


class Fields:
    """One map of the file. In a shape, None stands for any length."""

    def __init__(self, values: Any, path: str = "") -> None:
        require(isinstance(values, dict), f"{path or 'its content'} is not a map")
        self._values: dict[str, Any] = values
        self._path = path

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def require(self, holds: bool | np.bool_, key: str, fault: str) -> None:
        require(holds, f"{self._name(key)} {fault}")

    def section(self, key: str) -> "Fields":
        return Fields(self._get(key), self._name(key))

    def sections(self, key: str) -> list["Fields"]:
        return [Fields(values, f"{self._name(key)}[{index}]") for index, values in enumerate(self._list(key))]

    def names(self, key: str) -> tuple[str, ...]:
        names = self._list(key)
        self.require(all(isinstance(name, str) for name in names), key, "is not a list of names")
        return tuple(names)

    def date(self, key: str) -> str:
        """As in 2021-09-30, or empty."""
        text = self._get(key)
        try:
            return "" if text == "" else date.fromisoformat(text).isoformat()
        except (TypeError, ValueError) as error:
            raise Damaged(f"{self._name(key)} is not a date") from error

    def number(self, key: str) -> Any:
        """An int or a float, whichever it was written as, so that the checksum stays when it is written again."""
        self.floats(key)
        return self._get(key)

    def positive(self, key: str) -> float:
        return float(self.positives(key))

    def count(self, key: str, most: int = _LARGEST) -> int:
        value = int(self.integers(key))
        self.require(0 <= value <= most, key, "is out of range")
        return value

    def floats(self, key: str, *shape: int | None) -> Floats:
        return self._array(key, shape, {int, float}, "a number").astype(np.float64)

    def integers(self, key: str, *shape: int | None) -> Ints:
        return self._array(key, shape, {int}, "a whole number").astype(np.int64)

    def positives(self, key: str, *shape: int | None) -> Floats:
        values = self.floats(key, *shape)
        self.require(np.all(values >= _SMALLEST), key, "is not positive")
        return values

    def distributions(self, key: str, *shape: int) -> Floats:
        values = self.floats(key, *shape)
        for number, row in enumerate(np.atleast_2d(values), 1):
            sound = row.min() >= _SMALLEST and abs(row.sum() - 1) < _SUM_TOLERANCE
            require(sound, f"row {number} of {self._name(key)} is not positive with sum 1")
        return values

    def _array(self, key: str, shape: tuple[int | None, ...], types: set[type], kind: str) -> NDArray[np.object_]:
        values = np.array(self._get(key), dtype=object)
        fits = values.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, values.shape, strict=True)
        )
        self.require(fits, key, f"has shape {values.shape}, not {shape}".replace("None", "any"))
        self.require(set(map(type, values.flat)) <= types, key, f"has a value that is not {kind}")
        bounded = all(abs(value) <= _LARGEST for value in values.flat)
        self.require(bounded, key, "has a value that is not finite, or far too large")
        return values

    def _list(self, key: str) -> list[Any]:
        items = self._get(key)
        self.require(isinstance(items, list), key, "is not a list")
        return list(items)

    def _get(self, key: str) -> Any:
        self.require(key in self, key, "is missing")
        return self._values[key]

    def _name(self, key: str) -> str:
        return f"{self._path}.{key}" if self._path else key
