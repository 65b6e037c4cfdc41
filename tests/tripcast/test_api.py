import doctest
import math
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import tripcast
from firmware_bridge.bench.synthetic import synthetic_shift
from tests.support import ROOT, TRIPCAST, write_table
from tests.support import tripcast as command
from tripcast.cli import COMMANDS


def test_package_docstring_runs():
    assert doctest.testmod(tripcast) == (0, 3)


def test_predictor_gives_one_estimate_for_each_speed_however_they_are_fed(example_model):
    speeds = [*synthetic_shift(0, trip_m=1000)[:600], *[None] * 300, 5, math.nan]
    whole, stepwise = tripcast.Predictor(example_model).feed(speeds), tripcast.Predictor(example_model)
    assert len(stepwise.feed([])) == 0
    assert [stepwise.feed(speed).trip_class[0] for speed in speeds] == whole.trip_class.tolist()
    assert whole.status[899] == tripcast.Status.NO_SPEED
    assert len(set(whole.trip_class)) > 2


def test_replay_gives_the_commands_rows_and_the_last_trip(tmp_path, example_model):
    log = write_table(tmp_path / "a.csv", np.trim_zeros(synthetic_shift(0), "b"))
    blocks = list(tripcast.replay(log, example_model, "paper", speed_unit="kph"))
    rows = command("replay", log, "--method", "paper", "--csv", "-").stdout.splitlines()[1:]
    assert [number for block in blocks for number in block.trip_class] == [int(row.split(",")[3]) for row in rows]
    assert sum(len(block.trips) for block in blocks) == 4


def test_train_gives_the_commands_model(tmp_path, synthetic_logs):
    tripcast.save_model(tripcast.train(synthetic_logs, trip_classes=2, trip_idle_s=100), tmp_path / "api")
    command("train", synthetic_logs, "--trip-classes", 2, "--trip-idle-s", 100, "-o", tmp_path / "command")
    assert (tmp_path / "api").read_bytes() == (tmp_path / "command").read_bytes()
    with pytest.raises(tripcast.InputError, match="at least 30"):
        tripcast.train(synthetic_logs / "day-00.csv")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example(name):
    assert f"example:\n  tripcast {name}" in command(name, "--help").stdout


def test_version_is_the_changelogs_newest():
    newest = next(line for line in (ROOT / "CHANGELOG.md").read_text().splitlines() if line.startswith("## "))
    assert command("--version").stdout == f"tripcast {newest[3:]}\n"


def test_missing_extra_is_named_with_its_command(tmp_path, synthetic_logs):
    hidden = "import sys, tripcast.cli; sys.modules['threadpoolctl'] = None; sys.exit(tripcast.cli.main())"
    arguments = [sys.executable, "-c", hidden, "train", synthetic_logs, "-o", tmp_path / "model"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "pip install '.[offline]'" in done.stderr


def test_closed_pipe_ends_quietly(synthetic_logs):
    arguments = [*TRIPCAST, "replay", synthetic_logs, "--csv", "-"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly_while_workers_read(tmp_path, synthetic_logs):
    os.mkfifo(slow := tmp_path / "slow")
    arguments = [*TRIPCAST, "evaluate", slow, synthetic_logs, "--model", "example"]
    # A shell's background job ignores SIGINT, and so would its children.
    as_in_a_terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, **as_in_a_terminal) as process, slow.open("w"):
        time.sleep(0.3)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
