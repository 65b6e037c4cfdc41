"""The limits that define samples, snippets, trips and shifts. A model stores those it was trained with."""

from dataclasses import dataclass, field, fields
from typing import Any, overload

from predictor.arrays import Bools, Floats
from predictor.errors import InputError


def _limit(default: float, lowest: float, highest: float, meaning: str) -> Any:
    return field(default=default, metadata={"range": (lowest, highest), "meaning": meaning})


@dataclass(frozen=True)
class Thresholds:
    idle_speed_kmh: float = _limit(1.0, 0.01, 20, "a sample under this is idle")
    snippet_idle_s: int = _limit(20, 1, 3600, "a longer idle ends a snippet")
    trip_idle_s: int = _limit(120, 1, 3600, "a longer idle ends a trip")
    shift_idle_s: int = _limit(7200, 1, 604_800, "a longer idle ends a shift")
    min_snippet_m: float = _limit(20.0, 0, 100_000, "a shorter snippet is ignored")
    min_trip_m: float = _limit(500.0, 0, 100_000, "a shorter trip is ignored")
    partial_speed_kmh: float = _limit(10.0, 0, 250, "a trip cut off above this speed is partial")
    cruising_mps2: float = _limit(0.15, 0, 5, "a smaller change of speed is cruising")
    max_age_s: int = _limit(3, 0, 60, "an older reading gives no sample")
    max_speed_kmh: float = _limit(160.0, 10, 250, "a faster reading is invalid")

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            lowest, highest = limit.metadata["range"]
            if not lowest <= value <= highest:
                raise InputError(f"{limit.name} is {value}; it must be from {lowest} to {highest}")
            if limit.type is int and not isinstance(value, int):
                raise InputError(f"{limit.name} is {value}; it must be a whole number")
        if not self.snippet_idle_s <= self.trip_idle_s <= self.shift_idle_s:
            raise InputError(
                f"the idle limits of a snippet ({self.snippet_idle_s} s), a trip ({self.trip_idle_s} s) "
                f"and a shift ({self.shift_idle_s} s) must not decrease in that order"
            )

    @overload
    def allows(self, speed_kmh: float) -> bool: ...
    @overload
    def allows(self, speed_kmh: Floats) -> Bools: ...
    def allows(self, speed_kmh: float | Floats) -> bool | Bools:
        """Whether a reading is valid. NaN is not."""
        return (speed_kmh >= -self.max_speed_kmh) & (speed_kmh <= self.max_speed_kmh)
