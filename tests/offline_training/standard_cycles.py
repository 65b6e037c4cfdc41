"""Rebuilds the standard cycles' distributions from their traces: python -m tests.offline_training.standard_cycles"""

import json

from offline_training.report.driving_section import STANDARD_CYCLES
from offline_training.report.page import read_cycles
from predictor.thresholds import Thresholds
from tests.support import DATA

FILES = {"NEDC": "nedc.csv", "FTP-75": "ftp-75.csv", "China city bus": "china-city-bus.csv"}
CREDIT = "Computed from NREL's ADVISOR (NEDC, FTP-75) and from lryz0612/DRL-Energy-Management (China city bus)."


def computed(folder):
    profiles = read_cycles([folder / file for file in FILES.values()], Thresholds())
    cycles = {
        name: {"statistics": profiles[file].statistics.round(4).tolist(), "seconds": profiles[file].seconds.tolist()}
        for name, file in FILES.items()
    }
    return json.dumps({"credit": CREDIT, "cycles": cycles}, separators=(",", ":")) + "\n"


if __name__ == "__main__":
    STANDARD_CYCLES.write_text(computed(DATA / "cycles"))
