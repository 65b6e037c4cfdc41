"""Many files at once: which are logs, and which go on from one another."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from firmware_bridge.logs.entries import Entries
from firmware_bridge.logs.findings import Findings, NoLog, Unusable
from firmware_bridge.logs.log_file import LogFile
from firmware_bridge.logs.request import Request
from firmware_bridge.logs.stream import STANDARD_INPUT, Progress
from firmware_bridge.logs.tables.dates import AmbiguousDates
from firmware_bridge.parallel import parallel_map
from predictor.errors import InputError
from predictor.sampler import STEPS_PER_KMH, ends_of_seconds, in_steps

JOIN_WITHIN_S = 3


class Part(NamedTuple):
    file: LogFile
    blocks: list[Entries]


_Outcome: TypeAlias = list[Part | InputError]  # of one file, which may hold several vehicles


def read_files(
    files: list[Path], named: Sequence[Path], request: Request, findings: Findings, progress: Progress
) -> list[Part]:
    """A file that is of no use is an error if it was `named`, and a finding if it merely lies in a folder."""
    parts, ambiguous = [], {}
    for path, outcome in _outcomes(files, request):
        for result in outcome:
            if isinstance(result, Part):
                parts.append(result)
            elif isinstance(result, AmbiguousDates) and path.is_file():
                ambiguous[path] = result
            elif isinstance(result, Unusable) and (path not in named or len(outcome) > 1):
                findings.note(str(result), about_a_log=not isinstance(result, NoLog))
            else:
                raise result
        if path.is_file() and path not in ambiguous:
            progress(path.stat().st_size)
    if ambiguous:
        orders = {part.file.date_order for part in parts} - {None}
        if len(orders) != 1:
            raise next(iter(ambiguous.values()))
        settled = copy(request)
        settled.options = replace(request.options, date_order=orders.pop())
        parts += read_files(list(ambiguous), named, settled, findings, progress)
    return sorted(parts, key=lambda part: (part.file.path.parent, part.file.vehicle, part.file.first_s, part.file.path))


def chains(parts: list[Part]) -> Iterator[list[Part]]:
    """A logger's split files, in order. Where several files could go on from one, or into one, none does."""
    sequels = _possible_sequels([part.file for part in parts])
    claims = Counter(later for candidates in sequels.values() for later in candidates)
    following = {index: later[0] for index, later in sequels.items() if len(later) == 1 and claims[later[0]] == 1}
    for index in sorted(set(range(len(parts))) - set(following.values())):
        chain = [parts[index]]
        while index in following:
            index = following[index]
            chain.append(parts[index])
        yield chain


def _possible_sequels(files: list[LogFile]) -> dict[int, list[int]]:
    """For each file, those of its kind that begin as it ends."""
    alike = defaultdict(list)
    for index, file in enumerate(files):
        alike[file.path.absolute().parent, file.vehicle, file.format, file.sampled].append(index)
    sequels = {}
    for members in alike.values():
        members.sort(key=lambda index: files[index].first_s)
        starts_s = [files[index].first_s for index in members]
        for index in members:
            file = files[index]
            first = max(bisect_left(starts_s, file.last_s), bisect_right(starts_s, file.first_s))
            sequels[index] = members[first : bisect_right(starts_s, file.last_s + JOIN_WITHIN_S)]
    return sequels


def _outcomes(files: list[Path], request: Request) -> Iterator[tuple[Path, _Outcome]]:
    if STANDARD_INPUT in files:  # a worker has none
        yield STANDARD_INPUT, _read(request, STANDARD_INPUT)
    others = [path for path in files if path != STANDARD_INPUT]
    yield from zip(others, parallel_map(partial(_read, request), others), strict=True)


def _read(request: Request, path: Path) -> _Outcome:
    try:
        return [_part(file, blocks) for file, blocks in LogFile(path).read_whole(request)]
    except InputError as error:
        return [error]


def _part(file: LogFile, blocks: Iterator[Entries]) -> Part | InputError:
    try:
        compact = list(map(_compact, blocks))
    except Unusable as error:
        return error
    return Part(file, compact) if compact else Unusable(f"{file}: {file.why_no_speed}")


def _compact(entries: Entries) -> Entries:
    """All files wait in memory until they are joined. This keeps only what the sampler would."""
    if not entries.sender.any():
        needed = np.zeros(entries.size, np.bool_)
        needed[[0, -1]] = True
        for values in (entries.speed_kmh, entries.power_kw):
            valid = np.flatnonzero(~np.isnan(values))
            needed[valid[ends_of_seconds(entries.time_s[valid])]] = True
        entries = entries._replace(sender=entries.sender.astype(np.int8)).where(needed)
    return entries._replace(speed_kmh=(in_steps(entries.speed_kmh) / STEPS_PER_KMH).astype(np.float32))
