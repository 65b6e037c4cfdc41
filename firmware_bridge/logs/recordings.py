"""The one way in for every command that reads logs: paths in, recordings of samples out."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.folders import Part, chains, read_files
from firmware_bridge.logs.listing import list_files
from firmware_bridge.logs.log_file import LogFile
from firmware_bridge.printable import printable
from firmware_bridge.speed.source import InputOptions, speed_decoder
from predictor.arrays import Floats
from predictor.errors import InputError
from predictor.sampler import NO_SENDER, Readings, Sampler, Samples
from predictor.thresholds import Thresholds

log = logging.getLogger(__name__)

BLOCK_S = 1 << 15
_FILES_IN_WARNING = 3


@dataclass
class Recording:
    """One unbroken run of a logger. Blocks can be read once, and must be before the next recording's."""

    name: str
    blocks: Iterator[Samples]


def read_recordings(
    paths: Sequence[Path],
    options: InputOptions,
    thresholds: Thresholds,
    findings: Findings,
) -> Iterator[Recording]:
    """One file is streamed; several are read on all cores. It ends with one warning if anything was skipped."""
    # Once glibc has seen a block this large freed, it keeps smaller ones instead of faulting them in anew each time.
    np.empty(24 << 20, np.uint8)
    decoder, files = speed_decoder(options), list_files(paths)
    if len(files) == 1:
        file = LogFile(files[0])
        with _progress(files) as progress:
            yield _recording([file], file.read(options, decoder, thresholds, progress), thresholds, findings)
    else:
        with _progress(files) as progress:
            runs = list(chains(read_files(files, paths, options, decoder, thresholds, findings, progress)))
        for run in runs:
            yield _recording([part.file for part in run], _joined(run), thresholds, findings)
    if not findings.sources:
        others = f" (and no speed in {len(files) - 1:,} other files)" * (len(files) > 1)
        raise InputError(max(findings.skipped, key=lambda line: "--" in line) + others)
    if findings.skipped:
        more = len(findings.skipped) - _FILES_IN_WARNING
        log.warning(
            "warning: %s%s", " | ".join(findings.skipped[:_FILES_IN_WARNING]), f" | {more:,} more files" * (more > 0)
        )


def _joined(run: list[Part]) -> Iterator[Readings]:
    spliced_s = 0.0
    for file, blocks in run:
        while blocks:  # so that memory is freed on the way
            readings = blocks.pop(0)
            yield readings._replace(time_s=readings.time_s + spliced_s)
        spliced_s += file.spliced_s


def _recording(
    files: list[LogFile], blocks: Iterator[Readings], thresholds: Thresholds, findings: Findings
) -> Recording:
    def with_speed() -> Iterator[Samples]:
        """Nothing at all, if the recording turns out to have no speed."""
        seconds: Counter[int] = Counter()
        waiting = []
        for samples in _sampled(blocks, files[0], thresholds):
            edges = [0, *((samples.sender[1:] != samples.sender[:-1]).nonzero()[0] + 1).tolist(), len(samples.sender)]
            for start, stop in pairwise(edges if edges[-1] else ()):
                seconds[samples.sender.item(start)] += stop - start
            waiting += [samples] * (len(samples.second) > 0)
            if seconds.keys() - {NO_SENDER}:
                yield from waiting
                waiting = []
        sources = {sender: name for file in files for sender, name in file.sources.items()}
        for sender in seconds.keys() - {NO_SENDER}:
            findings.sources[sources[sender]] += seconds[sender]
        for file in files:
            notes = file.tally.notes()
            if not seconds.keys() - {NO_SENDER}:
                notes.insert(0, "its speed lasts less than a second" if file.sources else file.why_no_speed)
            findings.skipped += [f"{file.path}: {'; '.join(notes)}"] * bool(notes)

    more = f" and {len(files) - 1} more file{'s' * (len(files) > 2)}" * (len(files) > 1)
    return Recording(printable(files[0].path) + more, with_speed())


def _sampled(blocks: Iterator[Readings], file: LogFile, thresholds: Thresholds) -> Iterable[Samples]:
    first = next(blocks, Readings.from_rows([]))  # which settles `file.sampled`
    sampler = Sampler(replace(thresholds, max_age_s=0) if file.sampled else thresholds)
    for readings in chain([first], blocks):
        for start, stop in pairwise([0, *_cuts(readings.time_s, thresholds), None]):
            yield sampler.feed(readings.take(slice(start, stop)))
    yield sampler.finish()


def _cuts(time_s: Floats, thresholds: Thresholds) -> list[int]:
    """A reading may bring a hole's worth of seconds with it, so a block is cut by seconds and not by readings."""
    if not len(time_s) or time_s[-1] - time_s[0] <= BLOCK_S:
        return []
    seconds = np.minimum(np.diff(time_s), thresholds.trip_idle_s + thresholds.max_age_s).cumsum()
    return list((seconds.searchsorted(np.arange(BLOCK_S, seconds[-1], BLOCK_S)) + 1).tolist())


@contextmanager
def _progress(files: list[Path]) -> Iterator[Callable[[int], object]]:
    if not sys.stderr.isatty():
        yield int
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, as workers are forked
    total = sum(file.stat().st_size for file in files if file.is_file()) or None
    with tqdm(
        desc="reading", total=total, unit="B", unit_scale=True, leave=False, delay=0.3 * (len(files) == 1)
    ) as bar:
        yield bar.update
