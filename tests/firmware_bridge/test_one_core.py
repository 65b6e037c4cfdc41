from itertools import islice

import can
import numpy as np

from firmware_bridge.daemon.logic import Logic
from firmware_bridge.daemon.publisher import Publisher
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.output.published_frame import Identifiers
from firmware_bridge.speed.j1939_speed import J1939Speed
from predictor.estimator import DEFAULT_METHOD
from tests.support import public, tripcast, write_candump

LIVE_S = 7200  # several runs and layovers; tick by tick, the whole shift would be slow


def test_real_shift_gives_the_same_frames_as_table_as_candump_log_and_in_the_daemon(tmp_path, example_model):
    table = public("ztbus/route-83/test/B183_2021-10-01_13-16-30_2021-10-01_18-27-49.csv.gz")
    time_s, speed_mps = np.loadtxt(table, delimiter=",", skiprows=1).T
    log = write_candump(tmp_path / "shift.log", np.abs(speed_mps * 3.6), int(time_s[0]))
    from_table = tripcast("replay", table, "--frames", "-").stdout
    assert tripcast("replay", log, "--frames", "-").stdout == from_table

    logic = Logic(J1939Speed(), Tracker(example_model, DEFAULT_METHOD), Publisher(Identifiers(), None))
    sent = [
        out.data for frame in islice(can.LogReader(log), LIVE_S) for out in logic.step([frame], [], frame.timestamp)
    ]
    assert sent == [bytes.fromhex(line.split("#")[1]) for line in from_table.splitlines()[: 2 * LIVE_S]]
    assert len({data[0] & 7 for data in sent[::2]}) > 1
    assert {data[0] for data in sent[1::2]} >= {1, 2}, "the runs"
