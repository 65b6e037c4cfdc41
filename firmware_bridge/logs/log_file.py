"""One log file as blocks of readings."""

import gzip
import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from firmware_bridge.speed_source import InputOptions, SpeedDecoder
from firmware_bridge.units import KMH_PER_UNIT, unit_named
from predictor.errors import InputError
from predictor.sampler import Readings

BLOCK_ROWS = 65536


def is_table(path: Path) -> bool:
    with _text(path) as file:
        return "speed" in file.readline(4096).lower()


def table_readings(path: Path, options: InputOptions) -> Iterator[Readings]:
    with _text(path) as file:
        header = [name.strip().lower() for name in file.readline().split(",")]
        time_column = _column(path, header, options.time_column, "time")
        speed_column = _column(path, header, options.speed_column, "speed")
        unit = unit_named(options.speed_unit or re.split(r"[ _(]+", header[speed_column].rstrip(")"))[-1])
        if unit is None:
            raise InputError(f"{path}: the header gives no unit of speed; add --speed-unit km/h, m/s or mph")
        while lines := list(islice(file, BLOCK_ROWS)):
            try:
                time_s, speed = np.loadtxt(lines, delimiter=",", usecols=(time_column, speed_column), ndmin=2).T
            except ValueError as error:
                raise InputError(f"{path}: {error}") from error
            yield Readings(time_s, speed * KMH_PER_UNIT[unit], np.zeros(len(time_s), np.int32))


def can_readings(path: Path, decoder: SpeedDecoder) -> Iterator[Readings]:
    import can

    try:
        with can.LogReader(path) as reader:
            frames = iter(reader)
            while block := list(islice(frames, BLOCK_ROWS)):
                yield Readings.from_rows(
                    [
                        (
                            f.timestamp,
                            *(decoder.decode(f.arbitration_id, f.is_extended_id, f.data) or (math.nan, 0)),
                        )
                        for f in block
                    ]
                )
    except (ValueError, IndexError, NotImplementedError) as error:
        raise InputError(f"{path}: cannot read this log: {error}") from error


def _text(path: Path) -> TextIO:
    opener = gzip.open if path.suffix == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


def _column(path: Path, header: list[str], name: str | None, kind: str) -> int:
    for index, title in enumerate(header):
        if title == name.lower() if name else kind in title:
            return index
    raise InputError(f"{path}: no {name or kind} column among {', '.join(header)}; name it with --{kind}-column")
