"""Helpers that tests of several packages share."""

import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from firmware_bridge.speed.j1939_speed import ccvs_data
from predictor.sampler import Readings, Sampler, Samples
from predictor.thresholds import Thresholds

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
TRIPCAST = [sys.executable, "-m", "tripcast"]


def public(name):
    """A path in the public data, which is no part of the project."""
    if not (DATA / name).exists():
        pytest.skip(f"the public data is absent: ../shared/data/{name}")
    return DATA / name


def tripcast(*args, status=0, **options):
    """Runs the real command."""
    done = subprocess.run([*TRIPCAST, *map(str, args)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return done


def refusal(*args):
    """The one line with which the command refuses."""
    (line,) = tripcast(*args, status=2).stderr.splitlines()
    return line


def samples_of(speed_kmh, first_s=0, **limits):
    """Samples of speeds at 1 Hz, where NaN is a missing reading."""
    count = len(speed_kmh)
    readings = Readings(first_s + np.arange(count, dtype=float), np.array(speed_kmh, float), np.zeros(count, np.int32))
    sampler = Sampler(Thresholds(**limits))
    return concatenated([sampler.feed(readings), sampler.finish()])


def concatenated(blocks):
    return Samples(*map(np.concatenate, zip(*blocks, strict=True)))


def split(columns, rng, parts):
    """Readings or Samples in random blocks, some of them empty."""
    edges = [0, *np.sort(rng.integers(0, len(columns[0]) + 1, parts)), len(columns[0])]
    return [type(columns)(*(column[a:b] for column in columns)) for a, b in pairwise(edges)]


def write_table(path, speed_kmh, first_s=0):
    path.write_text("time_s,speed_kmh\n" + "".join(f"{first_s + t},{v}\n" for t, v in enumerate(speed_kmh)))
    return path


def write_candump(path, speed_kmh, first_s=1_700_000_000):
    lines = (f"({first_s + t}.000000) can0 18FEF100#{ccvs_data(v).hex().upper()}\n" for t, v in enumerate(speed_kmh))
    path.write_text("".join(lines))
    return path
