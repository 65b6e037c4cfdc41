"""The one way in for every command that reads logs: paths in, recordings of samples out."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from firmware_bridge.logs.log_file import can_readings, is_table, table_readings
from firmware_bridge.speed_source import InputOptions, speed_decoder
from predictor.errors import InputError
from predictor.sampler import NO_SENDER, Readings, Sampler, Samples
from predictor.thresholds import Thresholds

log = logging.getLogger(__name__)


@dataclass
class Recording:
    """One unbroken run of a logger. Blocks can be read once, and must be before the next recording's."""

    name: str
    blocks: Iterator[Samples]


@dataclass
class Findings:
    """What reading found. It is complete once every block has been read."""

    sources: Counter[str] = field(default_factory=Counter)  # seconds of speed from each
    skipped: list[str] = field(default_factory=list)  # a line for each file that was not used whole, and why


def read_recordings(
    paths: Sequence[Path], options: InputOptions, thresholds: Thresholds, findings: Findings
) -> Iterator[Recording]:
    """Reads files and folders, with progress on a terminal. Raises InputError if they hold no speed."""
    decoder = speed_decoder(options)
    files = [f for path in paths for f in (sorted(path.rglob("*")) if path.is_dir() else [path]) if not f.is_dir()]
    for file in tqdm(files, unit="file", disable=None, leave=False, delay=0.3):
        if is_table(file):
            readings, describe = table_readings(file, options), _table_source
        else:
            readings, describe = can_readings(file, decoder), decoder.describe
        yield Recording(str(file), _samples(readings, describe, thresholds, findings))
    if not findings.sources:
        raise InputError(f"{paths[0]}: no speed found; for a bus that is not J1939, add --dbc FILE --signal NAME")


def _table_source(sender: int) -> str:
    return "the table's speed column"


def _samples(
    blocks: Iterator[Readings], describe: Callable[[int], str], thresholds: Thresholds, findings: Findings
) -> Iterator[Samples]:
    sampler = Sampler(thresholds)

    def sampled() -> Iterator[Samples]:
        latest_s = -np.inf
        for readings in blocks:
            time_s = np.maximum.accumulate(np.maximum(readings.time_s, latest_s))
            latest_s = time_s[-1]
            yield sampler.feed(readings._replace(time_s=time_s))
        yield sampler.finish()

    for samples in sampled():
        senders, seconds = np.unique(samples.sender[samples.sender != NO_SENDER], return_counts=True)
        findings.sources.update({describe(int(s)): int(n) for s, n in zip(senders, seconds, strict=True)})
        if len(samples.second):
            yield samples
