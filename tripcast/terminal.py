"""Where results go, and their layout on a terminal."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO

from firmware_bridge.atomic_file import atomic_file

WIDTH = 100
STANDARD_STREAM = Path("-")


def output_file(path: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if path == STANDARD_STREAM else atomic_file(path)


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
