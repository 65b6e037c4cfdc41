"""The form in which every kind of CAN log hands over its frames."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from firmware_bridge.links.filters import Filters
from predictor.arrays import Floats, Ints

LARGEST_11_BITS = 0x7FF
_PRIORITY_SHIFT, _PRIORITIES = 26, 8
_WORD_BYTES = 8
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
    kind: Floats | Ints  # equal only for frames of the same channel and identifier; negative for what is no frame
    content: Floats | Ints  # equal only for frames of the same data
    frame: Callable[[int], Frame | None]  # None for one that turns out damaged or holds no data


class Span(NamedTuple):
    """Identifiers that differ only in their lowest bits."""

    lowest: int
    open_bits: int
    extended: bool


def spans_of(filters: Filters) -> Iterator[Span]:
    """What a search for these filters must find. A filter leaves open at most priority, destination and source."""
    for identifier, mask, extended in filters:
        open_bits = 16 if not mask & 0xFF00 else 8 if not mask & 0xFF else 0
        lowest = identifier >> open_bits << open_bits
        if extended and not mask >> _PRIORITY_SHIFT:
            for priority in range(_PRIORITIES):
                yield Span(priority << _PRIORITY_SHIFT | lowest % (1 << _PRIORITY_SHIFT), open_bits, extended)
        else:
            yield Span(lowest, open_bits, extended)


def find_all(buffer: np.ndarray, needles: Iterable[bytes], fold: int = 0) -> Ints:
    """Where a needle's first eight bytes begin in an array of bytes, in order. Its last seven places are not tried.

    The bits of `fold` count as set in every byte of the array.
    """
    needles, end = {needle[:_WORD_BYTES] for needle in needles}, len(buffer) - _WORD_BYTES + 1
    if not needles or end <= 0:
        return np.empty(0, np.intp)
    # Two bytes are compared everywhere, and the whole needle only where those fit.
    beginnings, candidates = {needle[:2] for needle in needles}, []
    for at in range(0, end, _CACHED_BYTES):
        piece = buffer[at : min(at + _CACHED_BYTES, end) + 1] | np.uint8(fold)
        candidates.append(_places_of(beginnings, piece) + at)
    places = np.concatenate(candidates)
    word_at_each_place = np.ndarray(end, "<u8", buffer, strides=(1,))
    words = word_at_each_place[places] | np.uint64(int.from_bytes([fold] * _WORD_BYTES))
    whole = np.zeros(len(places), np.bool_)
    for needle in needles:
        whole |= words & np.uint64(256 ** len(needle) - 1) == np.uint64(int.from_bytes(needle, "little"))
    return places.compress(whole)


def _places_of(beginnings: set[bytes], piece: np.ndarray) -> Ints:
    """Where one of these one or two bytes begins. The piece's last place is not tried."""
    fits = np.zeros(len(piece) - 1, np.bool_)
    for first, *second in beginnings:
        here = piece[:-1] == first
        if second:
            here &= piece[1:] == second[0]
        fits |= here
    return fits.nonzero()[0]
