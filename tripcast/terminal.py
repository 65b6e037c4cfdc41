"""Layout of results on a terminal."""

import textwrap
from collections.abc import Iterable, Sequence
from datetime import timedelta

WIDTH = 100


def paragraph(text: str | None) -> None:
    if text:
        print(textwrap.fill(text, WIDTH, break_on_hyphens=False, break_long_words=False))


def table(rows: Iterable[Sequence[object]]) -> None:
    """The first column is set left and the others right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *others in cells:
        print(" ", first.ljust(widths[0]), *(c.rjust(w + 1) for c, w in zip(others, widths[1:], strict=True)))


def clock(seconds: int) -> str:
    return str(timedelta(seconds=seconds))
