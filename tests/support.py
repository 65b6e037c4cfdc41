"""Helpers that tests of several packages share."""

import logging
import os
import signal
import subprocess
import sys
import traceback
import warnings
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pytest

from firmware_bridge.speed.j1939_speed import ccvs_data
from predictor.sampler import Readings, Sampler, Samples
from predictor.thresholds import Thresholds
from tripcast.cli import main

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
TRIPCAST = [sys.executable, "-m", "tripcast"]
_LONGEST_S = 300
_FORKED_COMMANDS = {  # and what is worth loading once for each
    "train": ["offline_training.training", "sklearn.cluster", "sklearn.linear_model"],
    "replay": ["tripcast.commands.replay", "firmware_bridge.logs.recordings"],
    "evaluate": ["offline_training.evaluate.evaluation"],
    "cycle": ["offline_training.cycles.cycle"],
    "inspect": [],
}


def public(name):
    """A path in the public data, which is no part of the project."""
    if not (DATA / name).exists():
        pytest.skip(f"the public data is absent: ../shared/data/{name}")
    return DATA / name


def tripcast(*args, status=0, **options):
    """Runs the real command. Any option but `cwd` or `input`, such as `env`, gets it an interpreter of its own."""
    args = list(map(str, args))
    if args and args[0] in _FORKED_COMMANDS and options.keys() <= {"cwd", "input"}:
        done = _forked(args, **options)
    else:
        done = subprocess.run([*TRIPCAST, *args], capture_output=True, text=True, timeout=_LONGEST_S, **options)
    assert done.returncode == status, done.stderr
    return done


def _forked(args, cwd=".", input=""):
    """In a copy of this process, which spares loading numpy and scikit-learn for each run."""
    for module in _FORKED_COMMANDS[args[0]]:
        import_module(module)
    with TemporaryFile("w+") as stdin, TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        stdin.write(input)
        stdin.seek(0)
        if not (pid := os.fork()):
            _be_the_command(args, cwd, (stdin, stdout, stderr))
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(args, status, stdout.read(), stderr.read())


def _be_the_command(args, cwd, streams):
    status = 1
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_LONGEST_S)  # so that a hang fails, and leaves no process behind
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = map(os.fdopen, range(3), "rww")
        os.chdir(cwd)
        logging.root.handlers.clear()  # pytest's
        warnings.simplefilter("error", RuntimeWarning)  # or pytest would keep numpy's from standard error
        status = main(args)
    except SystemExit as stop:
        status = stop.code
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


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
    return Samples.joined(blocks)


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
