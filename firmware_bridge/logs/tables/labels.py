"""Columns that say whose value a row holds: which vehicle's, or which signal's."""

from collections import Counter

import numpy as np

from firmware_bridge.logs import shapes
from predictor.arrays import Floats

_FEWEST_ROWS = 3  # a label on fewer is a garbled one


class Labels:
    """Numbers the labels of one column as they turn up."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._rows: Counter[int] = Counter()

    def number(self, cell: str) -> int:
        return self._numbers.setdefault(cell.strip(' "'), len(self._numbers))

    def numbers(self, rows: shapes.Rows) -> Floats:
        cells = np.ascontiguousarray(rows).view(f"S{rows.shape[1]}").ravel()
        distinct, which = np.unique(cells, return_inverse=True)
        return np.array([self.number(cell.decode(errors="replace")) for cell in distinct], float)[which]

    def count(self, numbers: Floats) -> None:
        """Takes the labels of rows that turned out to be sound."""
        distinct, counts = np.unique(numbers[np.isfinite(numbers)].astype(int), return_counts=True)
        self._rows.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))

    def in_use(self) -> dict[str, int]:
        return {label: n for label, n in self._numbers.items() if label and self._rows[n] >= _FEWEST_ROWS}
