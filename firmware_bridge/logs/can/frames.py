"""The form in which every kind of CAN log hands over its frames."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import eq, iand, ior
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints

_CACHED_BYTES = 1 << 18  # a search passes over its bytes several times, so they should stay in the processor's cache


class Frame(NamedTuple):
    channel: str
    identifier: int
    extended: bool
    data: bytes


class Batch(NamedTuple):
    """Frames that may carry speed, in the log's order, with the first and last of any kind.

    Only one a second from each sender is needed, so a frame is parsed when it is asked for.
    """

    time_s: Floats
    kind: Floats | Ints  # equal only for frames of the same channel and identifier
    content: Floats | Ints  # equal only for frames of the same data
    frame: Callable[[int], Frame | None]  # None for one that turns out damaged or holds no data


def find_all(buffer: np.ndarray, needles: Iterable[bytes], fold: int = 0) -> Ints:
    """Where a needle's first eight bytes begin in an array of bytes, in order. Its last seven places are not tried.

    The bits of `fold` count as set in every byte of the array.
    """
    needles, end = {needle[:8] for needle in needles}, len(buffer) - 7
    if not needles or end <= 0:
        return np.empty(0, np.intp)
    starts, candidates = {needle[:2] for needle in needles}, []
    for at in range(0, end, _CACHED_BYTES):
        piece = buffer[at : min(at + _CACHED_BYTES, end) + 1] | np.uint8(fold)
        sides = piece[:-1], piece[1:]
        begins = (reduce(iand, map(eq, sides, start)) for start in starts)
        candidates.append(reduce(ior, begins).nonzero()[0] + at)
    found = np.concatenate(candidates)
    words = np.ndarray(end, "<u8", buffer, strides=(1,))[found] | np.uint64(int.from_bytes([fold] * 8))
    whole = (words & np.uint64(256 ** len(n) - 1) == np.uint64(int.from_bytes(n, "little")) for n in needles)
    return found.compress(reduce(ior, whole))
