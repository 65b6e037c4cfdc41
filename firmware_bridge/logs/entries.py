"""What every kind of log is turned into."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from predictor.arrays import Bools, Floats, Ints
from predictor.sampler import Readings


class Entries(NamedTuple):
    """Moments of a log, each with a valid speed, a valid power, both or neither. NaN stands for none."""

    time_s: Floats
    speed_kmh: Floats
    sender: Ints
    power_kw: Floats

    @classmethod
    def blank(cls, time_s: Floats) -> "Entries":
        count = len(time_s)
        return cls(time_s, np.full(count, np.nan), np.zeros(count, np.int32), np.full(count, np.nan, np.float32))

    @classmethod
    def joined(cls, blocks: Iterable["Entries"]) -> "Entries":
        filled = [block for block in blocks if block.size] or [NO_ENTRIES]
        return cls(*map(np.concatenate, zip(*filled, strict=True))) if len(filled) > 1 else filled[0]

    @property
    def size(self) -> int:
        return len(self.time_s)

    @property
    def readings(self) -> Readings:
        return Readings(self.time_s, self.speed_kmh, self.sender)

    def take(self, rows: slice | Ints) -> "Entries":
        return Entries(self.time_s[rows], self.speed_kmh[rows], self.sender[rows], self.power_kw[rows])

    def where(self, kept: Bools) -> "Entries":
        return self if kept.all() else self.take(np.flatnonzero(kept))


NO_ENTRIES = Entries.blank(np.empty(0))
