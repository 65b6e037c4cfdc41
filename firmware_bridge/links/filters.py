"""Which frames are wanted, in the form that SocketCAN's filters have."""

from collections.abc import Sequence
from typing import TypeAlias

Filters: TypeAlias = Sequence[tuple[int, int, bool]]  # (identifier, mask, extended)


def passes(filters: Filters, identifier: int, extended: bool) -> bool:
    return any(not (identifier ^ wanted) & mask and extended == is_extended for wanted, mask, is_extended in filters)
