"""Writes the gateway scenario's synthetic drive, and the frames that `replay` gives for it, into a folder."""

import sys
from pathlib import Path

import numpy as np

from tests.support import tripcast, write_table

# (second, km/h): a fast run, then long stands and a crawl. Both are far from the boundaries between classes.
CORNERS = [
    (0, 0),
    (8, 0),
    (18, 45),
    (50, 45),
    (60, 0),
    (90, 0),
    (95, 8),
    (100, 0),
    (125, 0),
    (130, 8),
    (135, 0),
    (170, 0),
]

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    table = write_table(folder / "drive.csv", np.interp(np.arange(CORNERS[-1][0]), *zip(*CORNERS, strict=True)), 10**9)
    tripcast("simulate", table, "-o", folder / "drive.log")
    tripcast("replay", folder / "drive.log", "--frames", folder / "expected.log")
