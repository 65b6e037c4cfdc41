import csv
import io
import re

import numpy as np
import pytest

from tests.support import public, tripcast


@pytest.mark.parametrize(
    ("log", "options", "sender", "tolerance"),
    [
        ("truck/truck.log", [], ("0", "65265"), 0.001),
        ("truck/truck.log", ["--source", "EBC2:0x0B"], ("11", "65215"), 0.001),
        ("speed-from-brakes/drive.log", [], ("11", "65265"), 0.001),
        ("car/rav4-bus0.log", ["--dbc", "toyota_iQ_2009_can.dbc", "--signal", "VEHICLE_SPEED"], ("", ""), 0.003),
        # This file's factor, 0.0062 mph, is 0.2 % short of 0.01 km/h.
        ("car/rav4-bus0.log", ["--dbc", "toyota_prius_2010_pt.dbc", "--signal", "SPEED.SPEED"], ("", ""), 0.2),
    ],
)
def test_replay_gives_the_chosen_senders_speed(log, options, sender, tolerance):
    path = public(f"can/{log}")
    with path.with_suffix(".speed.csv").open() as file:
        every = list(csv.DictReader(file))
    first_speed_frame = re.search(r"\((\S+)\) can0 (..(FEF1|FE6C|FEBF)..|0B4)#", path.read_text())
    first_s = float(first_speed_frame[1]) - float(every[0]["time_s"])
    direct = [row for row in every if (row["source_address"], row["pgn"]) == sender and row["speed_kmh"]]
    time_s = np.array([first_s + float(row["time_s"]) for row in direct])
    rows = list(csv.DictReader(io.StringIO(tripcast("replay", path, *options, "--csv", "-", cwd=path.parent).stdout)))
    rows = [row for row in rows if int(row["time_s"]) >= time_s[0]]
    assert len(rows) >= time_s[-1] - time_s[0] - 1
    for row in rows:
        newest = time_s.searchsorted(int(row["time_s"]) + 5e-7) - 1
        if int(row["time_s"]) - time_s[newest] > 3:
            assert row["speed_kmh"] == ""
        else:
            assert float(row["speed_kmh"]) == pytest.approx(float(direct[newest]["speed_kmh"]), abs=tolerance)
