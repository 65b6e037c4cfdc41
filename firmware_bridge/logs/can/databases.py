"""Logs that a library reads by seeking: MF4 through asammdf, and python-can's SQLite."""

import gc
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from firmware_bridge.links.filters import Filters
from firmware_bridge.logs.can.frames import LARGEST_11_BITS, Batch, Frame
from firmware_bridge.logs.findings import Unusable
from predictor.errors import InputError

MF4_SIGNATURES = (b"MDF     ", b"UnFinMF ")
SQLITE_SIGNATURE = b"SQLite format 3\0"
_FRAMES_AT_ONCE = 200_000
_FIRST_FRAMES = 10_000  # are all kept, to say what a log without speed holds
_IDENTIFIER_MASK = 0x1FFFFFFF


def mf4_batches(content: Iterator[bytes], filters: Filters) -> Iterator[Batch]:
    try:
        from asammdf import MDF
    except ModuleNotFoundError as error:
        raise InputError("MF4 needs the mf4 extra; in tripcast's source folder, run: pip install '.[mf4]'") from error
    with _copy(content, "log.mf4") as path, MDF(path) as mdf:
        start_s = mdf.header.start_time.timestamp()
        if "CAN_DataFrame" not in mdf.channels_db:
            raise Unusable(
                "this MF4 file holds decoded signals and no raw CAN frames; export its speed as a CSV table, "
                "as asammdf can, or give the logger's original file"
            )
        groups = [_mf4_group(mdf, group, filters) for group, _ in mdf.channels_db["CAN_DataFrame"]]
        for frames in _merged(groups):
            yield _mf4_batch(frames, start_s)


def _merged(groups: list[Iterator[np.ndarray]]) -> Iterator[np.ndarray]:
    """Each bus may have a group of its own. They are merged by time, a part of each at once."""
    waiting = {group: part for group in groups if (part := next(group, None)) is not None}
    while waiting:
        until_s = min(part["time_s"].max() for part in waiting.values())
        due = np.concatenate([part[part["time_s"] <= until_s] for part in waiting.values()])
        yield due[due["time_s"].argsort(kind="stable")] if len(groups) > 1 else due
        for group, part in list(waiting.items()):
            later = part[part["time_s"] > until_s]
            rest = later if len(later) else next(group, None)
            if rest is None:
                del waiting[group]
            else:
                waiting[group] = rest


def _mf4_group(mdf: Any, group: int, filters: Filters) -> Iterator[np.ndarray]:
    columns = [
        ("time_s", "f8"),
        ("channel", "i8"),
        ("id", "i8"),
        ("extended", "?"),
        ("length", "u1"),
        ("data", "u1", 64),
    ]
    conversions = {each.name.rpartition(".")[2]: each.conversion for each in mdf.groups[group].channels}
    for offset in range(0, mdf.groups[group].channel_group.cycles_nr, _FRAMES_AT_ONCE):
        signal = mdf.get("CAN_DataFrame", group, record_offset=offset, record_count=_FRAMES_AT_ONCE, raw=True)
        fields = {name.rpartition(".")[2]: signal.samples[name] for name in signal.samples.dtype.names}
        identifier = fields["ID"].astype(np.int64) & _IDENTIFIER_MASK
        wanted = np.any([(identifier ^ value) & mask == 0 for value, mask, _ in filters], axis=0)
        wanted[: 1 if offset else _FIRST_FRAMES] = wanted[-1:] = True
        part = np.zeros(np.count_nonzero(wanted), columns)
        part["time_s"], part["id"] = signal.timestamps[wanted], identifier[wanted]
        for ours, theirs in (("channel", "BusChannel"), ("extended", "IDE"), ("length", "DataLength")):
            if theirs in fields:
                part[ours] = _numbers(fields[theirs][wanted], conversions.get(theirs))
        data = fields["DataBytes"][wanted, :64]
        part["data"][:, : data.shape[1]] = data
        if len(part := part[np.isfinite(part["time_s"])]):
            yield part


def _numbers(raw: np.ndarray, conversion: Any) -> np.ndarray:
    """A virtual channel's raw value is only the record's index. A conversion to words, such as "Extended", is left."""
    converted: np.ndarray = conversion.convert(raw) if conversion else raw
    return converted if np.issubdtype(converted.dtype, np.number) else raw


def _mf4_batch(frames: np.ndarray, start_s: float) -> Batch:
    def frame(index: int) -> Frame:
        _, channel, identifier, extended, length, data = frames[index].item()
        return Frame(str(channel), identifier, extended or identifier > LARGEST_11_BITS, data[:length].tobytes())

    kind = frames["id"] << 9 | frames["channel"] % 256 << 1 | frames["extended"]
    return Batch(start_s + frames["time_s"], kind, np.arange(len(frames)), frame)


def sqlite_batches(content: Iterator[bytes]) -> Iterator[Batch]:
    import can

    with _copy(content, "log.db") as path, can.SqliteReader(path) as reader:
        messages = (m for m in reader if not (m.is_remote_frame or m.is_error_frame))
        while part := list(islice(messages, _FRAMES_AT_ONCE // 10)):
            frames = [Frame("", m.arbitration_id, bool(m.is_extended_id), bytes(m.data)) for m in part]
            kind = np.array([frame.identifier << 1 | frame.extended for frame in frames])
            yield Batch(np.array([m.timestamp for m in part]), kind, np.arange(len(part)), frames.__getitem__)


@contextmanager
def _copy(content: Iterator[bytes], name: str) -> Iterator[Path]:
    """The libraries go by a file's suffix, cannot inflate it, and may write to it to finish it."""
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        with path.open("wb") as file:
            file.writelines(content)
        try:
            yield path
        except InputError:
            raise
        except Exception as error:  # they raise every kind
            # A reader that failed half-way fails again when it is collected, and would print that.
            hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
            traceback.clear_frames(error.__traceback__)
            gc.collect()
            sys.unraisablehook = hook
            raise Unusable(
                f"it is damaged or holds no raw CAN frames ({error!r:.100}); copy it again, or convert it to ASC"
            ) from error
