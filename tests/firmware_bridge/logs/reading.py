"""Reading logs in this process."""

import math
from itertools import groupby

from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.recordings import read_recordings
from firmware_bridge.speed.source import InputOptions
from predictor.thresholds import Thresholds
from tests.support import concatenated


def read(*paths, **options):
    """Each recording's samples, and the findings."""
    findings = Findings()
    recordings = read_recordings(paths, InputOptions(**options), Thresholds(), findings)
    return [concatenated(blocks) for recording in recordings if (blocks := list(recording.blocks))], findings


def rows(samples):
    """(second, km/h or None)"""
    speeds = (None if math.isnan(speed) else speed for speed in samples.speed_kmh.tolist())
    return list(zip(samples.second.tolist(), speeds, strict=True))


def speeds_in_order(samples):
    return [speed for speed, _ in groupby(speed for _, speed in rows(samples) if speed is not None)]
