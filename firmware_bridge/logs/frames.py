"""The form in which every kind of CAN log hands over its frames."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints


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


def find_all(buffer: np.ndarray, needles: Iterable[bytes]) -> Ints:
    """Where any of the needles begins in an array of bytes, in no order."""
    by_start: dict[bytes, list[bytes]] = {}
    for needle in needles:
        by_start.setdefault(needle[:2], []).append(needle)
    places = [np.empty(0, np.intp)]
    for start, alike in by_start.items():
        end = len(buffer) - max(map(len, alike)) + 1
        if end <= 0:
            continue
        begins = buffer[:end] == start[0]
        if len(start) > 1:
            begins &= buffer[1 : end + 1] == start[1]
        found = begins.nonzero()[0]
        following = {offset: buffer[offset:].take(found) for offset in range(2, len(buffer) - end + 1)}
        for needle in alike:
            same = np.ones(len(found), np.bool_)
            for offset in range(2, len(needle)):
                same &= following[offset] == needle[offset]
            places.append(found[same])
    return np.concatenate(places)
