"""A drive as J1939 speed frames, for a bench."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from firmware_bridge.bench.player import Player
from firmware_bridge.bench.route_drive import example_shift
from firmware_bridge.links.port import Frame
from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.recordings import read_recordings
from firmware_bridge.speed.j1939_speed import CCVS_IDENTIFIER, ccvs_data
from firmware_bridge.speed.source import InputOptions
from predictor.thresholds import Thresholds

FRAMES_PER_S = 10


def synthetic_drive(seed: int) -> Iterator[tuple[int, float]]:
    """(second, km/h) along the example model's route."""
    return enumerate(example_shift(seed).tolist())


def logged_drive(path: Path, options: InputOptions) -> Iterator[tuple[int, float]]:
    for recording in read_recordings([path], options, Thresholds(), Findings()):
        for samples in recording.blocks:
            yield from zip(samples.second.tolist(), samples.speed_kmh.tolist(), strict=True)


def speed_frames(drive: Iterable[tuple[int, float]]) -> Iterator[tuple[int, bytes]]:
    """(second, payload); a second without speed is sent as "not available"."""
    return ((second, ccvs_data(speed_kmh)) for second, speed_kmh in drive)


def write(frames: Iterable[tuple[int, bytes]], file: BinaryIO) -> None:
    microseconds = [1_000_000 * index // FRAMES_PER_S for index in range(FRAMES_PER_S)]
    one_second = "".join(f"(SECOND.{each:06}) can0 {CCVS_IDENTIFIER:08X}#PAYLOAD\n" for each in microseconds)
    for second, payload in frames:
        file.write(one_second.replace("SECOND", str(second)).replace("PAYLOAD", payload.hex().upper()).encode())


def play(frames: Iterable[tuple[int, bytes]], player: Player) -> None:
    """In real time, except that a long hole lasts only until it has closed the trip."""
    for _, payload in frames:
        for _ in range(FRAMES_PER_S):
            player.play([Frame(CCVS_IDENTIFIER, True, payload)], 1 / FRAMES_PER_S)
