"""Many files at once: which are logs, and which go on from one another."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firmware_bridge.logs.findings import Findings, Unusable
from firmware_bridge.logs.log_file import LogFile
from firmware_bridge.logs.tables.times import AmbiguousDates
from firmware_bridge.parallel import parallel_map
from firmware_bridge.speed.source import InputOptions, SpeedDecoder
from predictor.errors import InputError
from predictor.sampler import STEPS_PER_KMH, Readings
from predictor.thresholds import Thresholds

JOIN_WITHIN_S = 3


class Part(NamedTuple):
    file: LogFile
    blocks: list[Readings]


def read_files(
    files: list[Path],
    named: Sequence[Path],
    options: InputOptions,
    decoder: SpeedDecoder,
    thresholds: Thresholds,
    findings: Findings,
    progress: Callable[[int], object],
) -> list[Part]:
    """A file that is of no use is an error if it was `named`, and a finding if it merely lies in a folder."""
    parts, ambiguous = [], {}
    for path, result in zip(files, parallel_map(partial(_read, options, decoder, thresholds), files), strict=True):
        if isinstance(result, AmbiguousDates):
            ambiguous[path] = result
            continue
        if isinstance(result, Part):
            parts.append(result)
        elif isinstance(result, Unusable) and path not in named:
            findings.skipped.append(str(result))
        else:
            raise result
        progress(path.stat().st_size)
    if ambiguous:
        orders = {part.file.date_order for part in parts} - {None}
        if len(orders) != 1:
            raise next(iter(ambiguous.values()))
        settled = replace(options, date_order=orders.pop())
        parts += read_files(list(ambiguous), named, settled, decoder, thresholds, findings, progress)
    return sorted(parts, key=lambda part: (part.file.path.parent, part.file.first_s, part.file.path))


def chains(parts: list[Part]) -> Iterator[list[Part]]:
    """A logger's split files, in order. Where several files could go on from one, or into one, none does."""
    alike = defaultdict(list)
    for index, (file, _) in enumerate(parts):
        alike[file.path.absolute().parent, file.format, file.sampled].append((file.first_s, index))
    following: dict[int, int] = {}
    claims: Counter[int] = Counter()
    for starts in map(sorted, alike.values()):
        for first_s, index in starts:
            last_s = parts[index].file.last_s
            low = max(bisect_left(starts, (last_s, 0)), bisect_right(starts, (first_s, len(parts))))
            candidates = [
                later for _, later in starts[low : bisect_right(starts, (last_s + JOIN_WITHIN_S, len(parts)))]
            ]
            claims.update(candidates)
            if len(candidates) == 1:
                following[index] = candidates[0]
    following = {index: later for index, later in following.items() if claims[later] == 1}
    for index in sorted(set(range(len(parts))) - set(following.values())):
        chain = [parts[index]]
        while index in following:
            index = following[index]
            chain.append(parts[index])
        yield chain


def _read(options: InputOptions, decoder: SpeedDecoder, thresholds: Thresholds, path: Path) -> Part | InputError:
    file = LogFile(path)
    try:
        blocks = list(map(_compact, file.read(options, decoder, thresholds)))
    except InputError as error:
        return error
    return Part(file, blocks) if blocks else Unusable(f"{path}: {file.why_no_speed}")


def _compact(readings: Readings) -> Readings:
    """All files wait in memory until they are joined. Speeds are rounded as the sampler would, so they lose nothing."""
    speed_kmh = (np.rint(readings.speed_kmh * STEPS_PER_KMH) / STEPS_PER_KMH).astype(np.float32)
    return Readings(
        readings.time_s, speed_kmh, readings.sender if readings.sender.any() else readings.sender.astype(np.int8)
    )
