"""Every file of awkward/README.md gives the result in its table."""

import re
from itertools import groupby
from pathlib import Path

import pytest

from tests.support import tripcast

FOLDER = Path(__file__).with_name("awkward")
CASES = re.findall(r"^\| `(.+?)` \|.*\| (.+?) \|$", (FOLDER / "README.md").read_text(), re.MULTILINE)
CAUSES = {"screen-no-time.txt": "candump -l", "always-error.log": "holds an error", "plain.log": "0x123.*--dbc"}


def test_every_log_has_a_case():
    assert {name.split()[0] for name, _ in CASES} == {
        p.name for p in FOLDER.iterdir() if p.suffix not in (".dbc", ".md")
    }


@pytest.mark.parametrize(("arguments", "result"), CASES)
def test_awkward_log(arguments, result):
    done = tripcast("replay", *arguments.split(), "--csv", "-", cwd=FOLDER, status=2 * (result == "refuse"))
    if result == "refuse":
        (line,) = done.stderr.splitlines()
        assert re.search(f"{arguments}.*{CAUSES[arguments]}", line)
        assert done.stdout == ""
    else:
        speeds = filter(None, (line.split(",")[1] for line in done.stdout.splitlines()[1:]))
        assert [float(speed) for speed, _ in groupby(speeds)] == [0, 12.5, 31.25, 50.5]
        assert done.stderr.count("warning") == ("warning" in result)
