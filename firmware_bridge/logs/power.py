"""Recordings with the power that the vehicle drew, beside its speed."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from firmware_bridge.logs.entries import Entries
from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.recordings import read_recordings
from firmware_bridge.speed.source import InputOptions, PowerOptions
from predictor.arrays import Floats
from predictor.errors import InputError
from predictor.sampler import Samples, newest_at
from predictor.thresholds import Thresholds


class Powered(NamedTuple):
    name: str
    samples: Samples
    power_kw: Floats | None  # for each sample, NaN where there is none; None if the recording has none at all


def read_with_power(
    paths: Sequence[Path], options: InputOptions, power: PowerOptions, thresholds: Thresholds, findings: Findings
) -> list[Powered]:
    """Each recording, whole. Power is sampled as speed is, and keeps its sign."""
    recordings = []
    for recording in read_recordings(paths, options, thresholds, findings, power):
        if blocks := list(recording.blocks):
            samples = Samples.joined(blocks)
            power_kw = _sampled(Entries.joined(recording.power), samples, thresholds)
            recordings.append(Powered(recording.name, samples, power_kw))
    if power != PowerOptions() and all(recording.power_kw is None for recording in recordings):
        sought = power.signal or power.column or "a column of power"
        raise InputError(f"{paths[0]}: found no valid value of {sought}; check --power-column or --power-signal")
    return recordings


def _sampled(entries: Entries, samples: Samples, thresholds: Thresholds) -> Floats | None:
    if not entries.size:
        return None
    # Another node's power is that of another machine, so only the best sender counts.
    own = entries.where(entries.sender == entries.sender.min())
    return newest_at(samples.second, own.time_s, own.power_kw.astype(float), thresholds.max_age_s)
