"""Where results go, and their layout on a terminal."""

import os
import sys
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO

from firmware_bridge.atomic_file import atomic_file

WIDTH = 100
STANDARD_STREAM = Path("-")


def is_standard_output(path: Path | None) -> bool:
    """Besides "-", that is /dev/stdout and any other name of the same file."""
    if path is None or path == STANDARD_STREAM:
        return path is not None
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno())) and not path.samefile(os.devnull)
    except OSError:
        return False


def output_file(path: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if is_standard_output(path) else atomic_file(path)


def summary_beside(outputs: Iterable[Path | None]) -> AbstractContextManager[object]:
    """While one of the outputs takes standard output, what is printed goes to standard error."""
    return redirect_stdout(sys.stderr) if any(map(is_standard_output, outputs)) else nullcontext()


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
