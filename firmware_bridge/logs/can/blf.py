"""Vector's binary log: containers of compressed objects. python-can's reader invents frames from a cut container."""

import calendar
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from firmware_bridge.links.filters import Filters
from firmware_bridge.logs.can.frames import Batch, Frame, find_all, spans_of
from firmware_bridge.logs.findings import Tally, Unusable
from firmware_bridge.logs.stream import CHUNK_BYTES, ahead
from predictor.arrays import Ints

SIGNATURE = b"LOGG"
_OBJECT = b"LOBJ"
_CONTAINER = re.compile(
    rb"LOBJ\x10\0\x01\0(.{4})\x0a\0\0\0(.)\0.{6}(.{4}).{4}", re.DOTALL
)  # size, method, inflated size
_LARGEST_CONTAINER = 1 << 25
_EDGE_BYTES = 1024  # of a block, in which all frames count, to know when the log begins and ends
_HEADER_SIZES = (32, 40)
_CAN, _CAN_2, _CAN_FD, _CAN_FD_64 = 1, 86, 100, 101
_DATA_OFFSETS = {_CAN: 8, _CAN_2: 8, _CAN_FD: 20, _CAN_FD_64: 40}  # in the body
_EXTENDED_FLAG = 1 << 31
_TEN_MICROSECONDS = 1  # otherwise time is in nanoseconds


def blf_batches(content: Iterator[bytes], filters: Filters, tally: Tally) -> Iterator[Batch]:
    tally.unit, head = "BLF containers", next(content)
    if len(head) < 72:
        raise Unusable("this BLF file is cut inside its header")
    year, month, _, day, hour, minute, second, millisecond = struct.unpack_from("<8H", head, 40)
    dated = 1970 <= year < 3000 and 1 <= month <= 12
    start_s = calendar.timegm((year, month, day, hour, minute, second)) + millisecond / 1000 if dated else 0
    for index, objects in enumerate(ahead(_object_blocks(_containers(head, content, tally)))):
        yield _batch(objects, filters if index else None, start_s)


def _object_blocks(containers: Iterator[bytes | None]) -> Iterator[bytes]:
    parts: list[bytes] = []
    for container in containers:
        parts.append(container or b"")
        if container is None or sum(map(len, parts)) >= CHUNK_BYTES or len(parts) > 1000:
            objects = b"".join(parts)
            # The last object may go on in the next container.
            end = len(objects) if container is None else max(0, objects.rfind(_OBJECT), len(objects) - CHUNK_BYTES // 2)
            parts = [objects[end:]]
            if end:
                yield objects[:end]


def _containers(data: bytes, content: Iterator[bytes], tally: Tally) -> Iterator[bytes | None]:
    """Each container's objects, and None wherever the run of objects breaks or ends."""
    place, lost = int.from_bytes(data[4:8], "little") % 4096, False
    while True:
        header = _CONTAINER.search(data, place)
        size = min(int.from_bytes(header[1], "little"), _LARGEST_CONTAINER) if header else 0
        if (header is None or header.start() + size > len(data)) and (more := next(content, None)) is not None:
            keep = header.start() if header else max(place, len(data) - 32)
            data, place, lost = data[keep:] + more, 0, lost or keep - place > 3
            continue
        if lost or (header.start() if header else len(data)) - place > 3:
            tally.skip("bytes between containers")
            yield None
        if header is None:
            yield None
            return
        tally.examined += 1
        body = data[header.end() : header.start() + size]
        objects, whole = _unpacked(body, bool(header[2][0]), int.from_bytes(header[3], "little"), size - 32)
        yield objects
        place, lost = header.start() + size, False
        if not whole:
            tally.skip("a cut or corrupt container")
            yield None
            following = _CONTAINER.search(data, header.end())
            place = following.start() if following else max(header.end(), min(place, len(data)))


def _unpacked(body: bytes, compressed: bool, inflated_size: int, size: int) -> tuple[bytes, bool]:
    """The sound part of a container, and whether that is all. What comes before a cut is sound; its padding is not."""
    written = body.rstrip(b"\0")
    if not compressed:
        whole = len(body) == size and len(body) - len(written) < 256
        return body if whole else written, whole
    for data in (body, written):
        inflater = zlib.decompressobj()
        try:
            objects = inflater.decompress(data, _LARGEST_CONTAINER)
        except zlib.error:
            continue
        if inflater.eof:
            return objects, True
        if data is written and (len(body) < size or len(body) - len(written) > 4) and len(objects) <= inflated_size:
            return objects, False
    return b"", False


def _batch(objects: bytes, filters: Filters | None, start_s: float) -> Batch:
    buffer = np.frombuffer(objects + bytes(128), np.uint8)

    def field(places: Ints, dtype: str) -> Ints:
        values: Ints = np.ndarray(len(buffer) - 7, dtype, buffer, strides=(1,))[places].astype(np.int64)
        return values

    starts = find_all(buffer, [_OBJECT]) if filters is None else _likely_starts(buffer, len(objects), filters)
    starts = np.sort(starts[field(starts, "<u4") == int.from_bytes(_OBJECT, "little")])
    header_size, ends, kind = field(starts + 4, "<u2"), starts + field(starts + 8, "<u4"), field(starts + 12, "<u4")
    sound = np.isin(kind, (_CAN, _CAN_2, _CAN_FD, _CAN_FD_64)) & np.isin(header_size, _HEADER_SIZES)
    sound &= (starts + header_size < ends) & (ends <= len(objects))
    starts, bodies, ends, kind = starts[sound], (starts + header_size)[sound], ends[sound], kind[sound]
    tick_s = np.where(field(starts + 16, "<u4") == _TEN_MICROSECONDS, 1e-5, 1e-9)
    channel, identifier, classic_data = field(bodies, "u1"), field(bodies + 4, "<u4"), field(bodies + 8, "<i8")
    return Batch(
        time_s=start_s + field(starts + 24, "<i8") * tick_s,
        kind=identifier << 8 | channel,
        content=np.where(kind < _CAN_FD, classic_data, starts),
        frame=lambda row: _frame(objects[starts.item(row) : ends.item(row)], kind.item(row)),
    )


def _likely_starts(buffer: np.ndarray, size: int, filters: Filters) -> Ints:
    """Where an object with a wanted identifier would start, and where the first and last objects do."""
    needles = defaultdict(set)  # two bytes of the identifier, by how far into it they lie
    for lowest, open_bits, extended in spans_of(filters):
        stored = (lowest | _EXTENDED_FLAG if extended else lowest).to_bytes(4, "little")
        needles[open_bits // 8].add(stored[open_bits // 8 :][:2])
    tail = max(0, size - _EDGE_BYTES)
    starts = [find_all(buffer[:_EDGE_BYTES], [_OBJECT]), tail + find_all(buffer[tail:], [_OBJECT])]
    for offset, alike in needles.items():
        bodies = find_all(buffer, alike) - offset - 4  # every kind of CAN object has its identifier at byte 4
        starts += [bodies - header_size for header_size in _HEADER_SIZES]
    return np.concatenate(starts).clip(0)


def _frame(whole: bytes, kind: int) -> Frame | None:
    header_size = whole[4]
    body = whole[header_size:]
    if len(body) < _DATA_OFFSETS[kind]:
        return None
    if kind == _CAN_FD_64:
        # It may state more bytes than it has room for before its extension, or before the next object.
        remote, length, extension = body[12] & 0x10, body[2], body[35]
        body = whole[header_size : extension or None]
    else:
        remote, length = body[2] & 0x80, body[14] if kind == _CAN_FD else min(body[3], 8)
    if remote:
        return None
    identifier, data = int.from_bytes(body[4:8], "little"), body[_DATA_OFFSETS[kind] :][:length]
    return Frame(str(whole[header_size]), identifier & ~_EXTENDED_FLAG, identifier >= _EXTENDED_FLAG, data)
