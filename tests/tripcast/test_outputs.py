"""Outputs destroy nothing, and a file's name stays text."""

import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from firmware_bridge.model_store import load_model
from tests.driving import MAPLESS
from tests.support import TRIPCAST, refusal, tripcast, write_table


@pytest.fixture
def log(tmp_path):
    return write_table(tmp_path / "a.csv", [0, 5, 10])


def run(*args, **streams):
    return subprocess.run([*TRIPCAST, *map(str, args)], stderr=subprocess.PIPE, **streams)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_log_that_a_folder_links_to_is_not_replaced(tmp_path, log, link):
    (tmp_path / "logs").mkdir()
    link(log, tmp_path / "logs/b.csv")
    assert "already uses that file" in refusal("replay", tmp_path / "logs", "--csv", log)


def test_log_behind_a_standard_stream_is_not_written_to(log):
    before = log.read_bytes()
    with log.open() as reading, log.open("a") as appending:
        assert b"already uses that file" in run("replay", "-", "--csv", log, stdin=reading).stderr
        assert b"already uses that file" in run("replay", log.parent, "--csv", "-", stdout=appending).stderr
    assert log.read_bytes() == before


def test_streams_that_the_shell_opened_are_appended_to(tmp_path, log):
    for name in ("rows", "frames"):
        (tmp_path / name).write_text("earlier\n")
    with (tmp_path / "rows").open("a") as rows, (tmp_path / "frames").open("a") as frames:
        outputs = ["--csv", "/dev/stdout", "--frames", f"/dev/fd/{frames.fileno()}"]
        run("replay", log, *outputs, stdout=rows, pass_fds=[frames.fileno()])
    assert (tmp_path / "rows").read_text() == "earlier\n" + tripcast("replay", log, "--csv", "-").stdout
    assert (tmp_path / "frames").read_text() == "earlier\n" + tripcast("replay", log, "--frames", "-").stdout


def test_private_output_stays_private(tmp_path, log):
    (tmp_path / "out").touch(0o600)
    tripcast("replay", log, "--csv", tmp_path / "out")
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600


def test_dash_is_standard_output_and_holds_nothing_else(tmp_path, synthetic_logs):
    cycle = tripcast("cycle", synthetic_logs, "--model", MAPLESS, "--method", "paper", "-o", "-", cwd=tmp_path)
    assert {line.count(",") for line in cycle.stdout.splitlines()} == {1}
    with (tmp_path / "model").open("wb") as file:
        assert b"Trained on" in run("train", synthetic_logs, "-o", "-", stdout=file, cwd=tmp_path).stderr
    assert len(load_model(tmp_path / "model").trips) == 3
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_sigterm_leaves_no_worker_and_no_draft(tmp_path):
    work = """if True:
        import os, pathlib, time
        from firmware_bridge.atomic_file import atomic_file
        from firmware_bridge.parallel import parallel_map
        from tripcast import process
        process.set_up()
        with atomic_file(pathlib.Path(%r)):
            list(parallel_map(lambda _: (os.write(1, b"working\\n"), time.sleep(60)), [1, 2]))
    """
    with subprocess.Popen([sys.executable, "-c", work % str(tmp_path / "out")], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=20)  # a worker that lives on keeps the pipe open
    assert (process.returncode, list(tmp_path.iterdir())) == (143, [])


def test_escapes_in_a_name_reach_neither_the_terminal_nor_the_plot(tmp_path):
    log = write_table(tmp_path / "a\x1b[2J.csv", [0, 5, "damaged", 10])
    done = tripcast("replay", log, "--plot", tmp_path / "a.svg")
    for shown in (done.stdout, done.stderr, refusal("replay", f"{log}.missing")):
        assert "a\\x1b[2J.csv" in shown
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")


def test_link_to_itself_gets_one_line_as_log_or_as_output(tmp_path, log):
    (loop := tmp_path / "loop").symlink_to("loop")
    for arguments in ([loop], [loop, "--csv", "-"], [log, "--csv", loop]):
        assert "symbolic links" in refusal("replay", *arguments)


def test_python_can_loads_without_asammdf_and_openssl_which_stay_available():
    loaded = "print(bool({'pandas', '_ssl', '_hashlib'} & set(sys.modules)))"
    code = f"import sys, tripcast.process as p; p.set_up(); import can; {loaded}; import asammdf, ssl"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
