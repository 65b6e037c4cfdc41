"""Training from start to end: logs in, a model and what there is to say about it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from firmware_bridge.logs.recordings import Findings
from firmware_bridge.speed_source import InputOptions
from offline_training.fitting import Fit, fit
from offline_training.settings import Settings
from offline_training.shifts import Shift, read_shifts


@dataclass(frozen=True, eq=False)
class Training:
    fit: Fit
    shifts: list[Shift]
    findings: Findings


def train(paths: Sequence[Path], options: InputOptions, settings: Settings) -> Training:
    findings = Findings()
    shifts = read_shifts(paths, options, settings.thresholds, findings)
    return Training(fit(shifts, settings), shifts, findings)
