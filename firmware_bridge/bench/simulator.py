"""A drive as J1939 speed frames, for a bench."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import can

from firmware_bridge.bench.synthetic import synthetic_shift
from firmware_bridge.links.link import Link
from firmware_bridge.links.wiring import Wiring
from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.recordings import read_recordings
from firmware_bridge.speed.j1939_speed import CCVS_IDENTIFIER, ccvs_data
from firmware_bridge.speed.source import InputOptions
from predictor.errors import InputError
from predictor.thresholds import Thresholds

log = logging.getLogger(__name__)

FRAMES_PER_S = 10


def synthetic_drive(seed: int) -> Iterator[tuple[int, float]]:
    """(second, km/h)"""
    return enumerate(synthetic_shift(seed).tolist())


def logged_drive(path: Path, options: InputOptions) -> Iterator[tuple[int, float]]:
    for recording in read_recordings([path], options, Thresholds(), Findings()):
        for samples in recording.blocks:
            yield from zip(samples.second.tolist(), samples.speed_kmh.tolist(), strict=True)


def speed_frames(drive: Iterable[tuple[int, float]], duration_s: int | None) -> Iterator[tuple[int, bytes]]:
    """(second, payload); a second without speed is sent as "not available"."""
    if duration_s is not None and duration_s < 1:
        raise InputError(f"--duration is {duration_s}; it must be 1 or more")
    return ((second, ccvs_data(speed_kmh)) for second, speed_kmh in islice(drive, duration_s))


def write(frames: Iterable[tuple[int, bytes]], file: BinaryIO) -> None:
    fractions = [f".{1_000_000 * index // FRAMES_PER_S:06}" for index in range(FRAMES_PER_S)]
    for second, payload in frames:
        rest = f") can0 {CCVS_IDENTIFIER:08X}#{payload.hex().upper()}\n"
        file.write(f"({second}{f'{rest}({second}'.join(fractions)}{rest}".encode())


def play(frames: Iterable[tuple[int, bytes]], wiring: Wiring) -> None:
    """In real time, except that a long hole lasts only until it has closed the trip."""
    with closing(Link(wiring, [(CCVS_IDENTIFIER, 0x1FFFFFFF, True)], silent=False)) as link:
        due_s = time.monotonic()
        try:
            link.open(due_s)
        except (OSError, can.CanError) as error:
            remedy = "make a vcan with: sudo ip link add vcan0 up type vcan"
            raise InputError(f"cannot open {wiring} ({error}); {remedy}") from error
        log.warning("playing onto %s; Ctrl-C stops it", wiring)
        for _, payload in frames:
            for _ in range(FRAMES_PER_S):
                link.receive(time.monotonic())
                link.send(can.Message(arbitration_id=CCVS_IDENTIFIER, data=payload))
                due_s = max(due_s + 1 / FRAMES_PER_S, time.monotonic() - 1)
                time.sleep(max(0, due_s - time.monotonic()))
