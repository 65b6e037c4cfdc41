"""A file's content in chunks, inflated if it is gzipped."""

import re
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeAlias, TypeVar

from firmware_bridge.logs.findings import Tally, Unusable

Item = TypeVar("Item")
Progress: TypeAlias = Callable[[int], object]  # is told of each further number of bytes read
STANDARD_INPUT = Path("-")
CHUNK_BYTES = 1 << 21
LONGEST_LINE = 1 << 16
_FIRST_LINES = 300
_GZIP = b"\x1f\x8b"


def no_progress(_bytes: int) -> None:
    pass


def chunks(path: Path, tally: Tally, progress: Progress) -> Iterator[bytes]:
    """The first chunk is long enough to tell the format by."""
    with open(sys.stdin.fileno(), "rb", closefd=False) if path == STANDARD_INPUT else path.open("rb") as file:
        head = file.read(len(_GZIP))
        raw = _raw(head, file, progress)
        content, first = ahead(filter(None, _inflated(raw, tally))) if head == _GZIP else raw, b""
        for chunk in content:
            first += chunk
            if len(first) >= LONGEST_LINE:
                break
        yield first
        yield from content


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Makes each item in a thread while the one before is in use. zlib lets other threads run."""
    yield from islice(items, 1)
    if (second := next(items, None)) is None:
        return  # most files are too small for a thread to pay
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        yield second
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def line_blocks(content: Iterator[bytes]) -> Iterator[bytes]:
    """Whole lines with their ends. Only the file's last line may lack one, and a line that was cut ends in NUL."""
    rest = b""
    for chunk in content:
        if b"\0" in chunk:
            # What a logger had not yet written when the power went. It may go on right after them.
            chunk = re.sub(rb"\0+", b"\0\n", chunk)
        if b"\n" not in chunk[:LONGEST_LINE]:
            chunk = chunk.replace(b"\r", b"\n")
        end = chunk.rfind(b"\n") + 1
        if end:
            yield _without_colours(b"".join((rest, memoryview(chunk)[:end])))
            rest = b""
        rest += chunk[end:]
        if len(rest) > LONGEST_LINE:
            rest = rest[:80] + b"\0"
    if rest:
        yield _without_colours(rest)


def first_lines(text: bytes) -> list[bytes]:
    """Enough to tell a format by."""
    return with_plain_line_ends(text[:LONGEST_LINE]).split(b"\n", _FIRST_LINES)[:_FIRST_LINES]


def decoded_lines(text: bytes) -> list[str]:
    return text.decode("utf-8-sig", errors="replace").split("\n")


def with_plain_line_ends(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _without_colours(text: bytes) -> bytes:
    """Those of `candump -c`."""
    return re.sub(rb"\x1b\[[0-9;]*m", b"", text) if b"\x1b" in text else text


def _raw(head: bytes, file: BinaryIO, progress: Progress) -> Iterator[bytes]:
    chunk = head + file.read(CHUNK_BYTES)
    while chunk:
        progress(len(chunk))
        yield chunk
        chunk = file.read(CHUNK_BYTES)


def _inflated(raw: Iterator[bytes], tally: Tally) -> Iterator[bytes]:
    """Unlike the gzip module, this does not inflate the zeros after a power cut into data that was never logged."""
    inflater, zeros, ended = zlib.decompressobj(31), 0, False
    try:
        for chunk in raw:
            if not (data := chunk.rstrip(b"\0")):
                zeros += len(chunk)
                continue
            data, zeros = bytes(min(zeros, CHUNK_BYTES)) + data, len(chunk) - len(data)
            while True:
                if inflater.eof:
                    if not (data := (inflater.unused_data + data).lstrip(b"\0")).startswith(_GZIP[: len(data)]):
                        tally.remark("what follows the end of its gzip data was ignored")
                        return
                    inflater, ended = zlib.decompressobj(31), not data
                content = inflater.decompress(data, CHUNK_BYTES)
                data, ended = b"" if inflater.eof else inflater.unconsumed_tail, ended and not content
                yield content
                if not (data or content or inflater.unused_data):
                    break
    except zlib.error as error:
        raise Unusable(f"its gzip data is corrupt ({error}), so none of it can be trusted; copy it again") from error
    # A whole file may end in zeros too: they are part of its checksum and length.
    try:
        last = inflater.decompress(bytes(min(zeros, 16)))
    except zlib.error:
        last = b""
    if inflater.eof or ended:
        yield last
    else:
        tally.remark("its gzip data is cut short")
        yield b"\0"
