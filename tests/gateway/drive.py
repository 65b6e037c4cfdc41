"""Writes the gateway scenario's synthetic drives, and the frames that `replay` gives for one, into a folder."""

import shutil
import sys
from pathlib import Path

import numpy as np

from tests.daemon_bench import MODEL
from tests.support import tripcast, write_table

# (second, km/h): a fast run, far from the boundaries between classes.
CORNERS = [(0, 0), (8, 0), (18, 45), (50, 45), (60, 0), (65, 0)]

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    table = write_table(folder / "drive.csv", np.interp(np.arange(CORNERS[-1][0]), *zip(*CORNERS, strict=True)), 10**9)
    tripcast("simulate", table, "-o", folder / "drive.log")
    tripcast("simulate", "--duration", 3000, "-o", folder / "route.log")
    shutil.copy(MODEL, folder / "released.msgpack")
    tripcast("replay", folder / "drive.log", "--model", MODEL, "--frames", folder / "expected.log")
