"""Stretches of a block in which something stays the same."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray


def spans(values: NDArray[Any]) -> Iterator[slice]:
    """The rows of each run of equal values, of which there is at least one."""
    (changes,) = (values[1:] != values[:-1]).nonzero()
    for start, stop in pairwise([0, *(changes + 1).tolist(), len(values)]):
        yield slice(start, stop)
