"""Synthetic files of kinds that users of other tools have reported, with the right results in cases.json."""

import json
import re
from pathlib import Path

import pytest

from tests.support import tripcast

FOLDER = Path(__file__).with_name("reported")
CASES = json.loads((FOLDER / "cases.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reported_file(case):
    done = tripcast("replay", case["file"], *case["args"], "--csv", "-", cwd=FOLDER, status=2 * ("refusal" in case))
    if "refusal" in case:
        (line,) = done.stderr.splitlines()
        assert re.search(case["naming"], line.partition(case["file"])[2])
        assert done.stdout == ""
    else:
        cells = [line.split(",")[1] for line in done.stdout.splitlines()[1:]]
        assert [float(cell) if cell else None for cell in cells] == pytest.approx(case["speeds_kmh"], abs=0.01)
        assert ("warning" in done.stderr) == (case["file"] in ("stamp-glitch.trc", "folder-summary"))
