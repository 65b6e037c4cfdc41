"""The one way in for every command that reads logs: paths in, recordings of samples out.

A file becomes entries in `log_file.py`, by way of `can/` or `tables/` and then `clock.py`. `folders.py` joins files,
and here the sampler turns the entries into one sample a second.
"""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from firmware_bridge.logs.entries import NO_ENTRIES, Entries
from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.folders import Part, chains, read_files
from firmware_bridge.logs.listing import list_files
from firmware_bridge.logs.log_file import LogFile
from firmware_bridge.logs.request import Request
from firmware_bridge.logs.stream import Progress, no_progress
from firmware_bridge.printable import printable
from firmware_bridge.speed.source import InputOptions, PowerOptions
from predictor.arrays import Floats
from predictor.errors import InputError
from predictor.sampler import NO_SENDER, Sampler, Samples
from predictor.thresholds import Thresholds

log = logging.getLogger(__name__)

BLOCK_S = 1 << 15
_FILES_IN_WARNING = 3
_BAR_DELAY_S = 0.3


class Recording:
    """One unbroken run of a logger. Its blocks can be read once, and must be before the next recording's.

    It has no blocks if it turns out to have no speed.
    """

    def __init__(
        self, files: list[LogFile], entries: Iterator[Entries], thresholds: Thresholds, findings: Findings
    ) -> None:
        self._files, self._thresholds = files, thresholds
        self.folder, self.vehicle = files[0].path.parent, files[0].vehicle
        self.name = printable(files[0])
        if len(files) > 1:
            self.name += " and 1 more file" if len(files) == 2 else f" and {len(files) - 1} more files"
        self.power: list[Entries] = []  # those that have one, of the blocks read so far
        self.blocks = self._with_speed(self._sampled(entries), findings)

    def _sampled(self, blocks: Iterator[Entries]) -> Iterator[Samples]:
        first = next(blocks, NO_ENTRIES)  # only now is it known whether the file is sampled
        sampler = Sampler(replace(self._thresholds, max_age_s=0) if self._files[0].sampled else self._thresholds)
        for entries in chain([first], blocks):
            if (has_power := ~np.isnan(entries.power_kw)).any():
                self.power.append(entries.where(has_power))
            for start, stop in pairwise([0, *_cuts(entries.time_s, self._thresholds), None]):
                yield sampler.feed(entries.readings.take(slice(start, stop)))
        yield sampler.finish()

    def _with_speed(self, blocks: Iterator[Samples], findings: Findings) -> Iterator[Samples]:
        seconds: Counter[int] = Counter()  # from each sender
        waiting = []
        for samples in blocks:
            if len(samples.second):
                seconds += _seconds_by_sender(samples)
                waiting.append(samples)
            if seconds:
                yield from waiting
                waiting = []
        sources = {sender: name for file in self._files for sender, name in file.sources.items()}
        for sender, count in seconds.items():
            findings.sources[sources[sender]] += count
        for file in self._files:
            notes = file.tally.notes()
            if not seconds:
                notes.insert(0, "its speed lasts less than a second" if file.sources else file.why_no_speed)
            if notes:
                findings.note(f"{file}: {'; '.join(notes)}")


def read_recordings(
    paths: Sequence[Path],
    options: InputOptions,
    thresholds: Thresholds,
    findings: Findings,
    power: PowerOptions | None = None,
) -> Iterator[Recording]:
    """One file is streamed; several are read on all cores. It ends with one warning if anything was skipped."""
    request, files = Request(options, thresholds, power), list_files(paths)
    if len(files) == 1 and not options.vehicle_column:
        file = LogFile(files[0])
        with _progress(files) as progress:
            yield Recording([file], file.read(request, progress), thresholds, findings)
    else:
        with _progress(files) as progress:
            runs = list(chains(read_files(files, paths, request, findings, progress)))
        for run in runs:
            yield Recording([part.file for part in run], _joined(run), thresholds, findings)
    if not findings.sources:
        others = f" (and no speed in {len(files) - 1:,} other files)" if len(files) > 1 else ""
        raise InputError((findings.first_about_a_log or findings.skipped[0]) + others)
    if findings.skipped:
        shown, more = findings.skipped[:_FILES_IN_WARNING], findings.skipped[_FILES_IN_WARNING:]
        if more:
            shown.append(f"{len(more):,} more files")
        log.warning("warning: %s", " | ".join(shown))


def _joined(run: list[Part]) -> Iterator[Entries]:
    spliced_s = 0.0
    for file, blocks in run:
        while blocks:  # so that memory is freed on the way
            entries = blocks.pop(0)
            yield entries._replace(time_s=entries.time_s + spliced_s)
        spliced_s += file.spliced_s


def _seconds_by_sender(samples: Samples) -> Counter[int]:
    changes = np.flatnonzero(np.diff(samples.sender)) + 1
    seconds: Counter[int] = Counter()
    for start, stop in pairwise([0, *changes.tolist(), len(samples.sender)]):
        seconds[samples.sender.item(start)] += stop - start
    del seconds[NO_SENDER]
    return seconds


def _cuts(time_s: Floats, thresholds: Thresholds) -> list[int]:
    """An entry may bring a hole's worth of seconds with it, so a block is cut by seconds and not by entries."""
    if not len(time_s) or time_s[-1] - time_s[0] <= BLOCK_S:
        return []
    longest_hole_s = thresholds.trip_idle_s + thresholds.max_age_s
    elapsed_s = np.minimum(np.diff(time_s), longest_hole_s).cumsum()
    cuts = elapsed_s.searchsorted(np.arange(BLOCK_S, elapsed_s[-1], BLOCK_S)) + 1
    return list(cuts.tolist())


@contextmanager
def _progress(files: list[Path]) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, as workers are forked
    total = sum(file.stat().st_size for file in files if file.is_file()) or None
    delay_s = _BAR_DELAY_S if len(files) == 1 else 0
    with tqdm(desc="reading", total=total, unit="B", unit_scale=True, leave=False, delay=delay_s) as bar:
        yield bar.update
