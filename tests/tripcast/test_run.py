import os
import select
import subprocess
import time

import cantools

from firmware_bridge.j1939_speed import ccvs_data
from tests.support import TRIPCAST, tripcast


def test_run_on_slcan_publishes_frames_that_the_printed_dbc_decodes(example_model):
    message = cantools.database.load_string(tripcast("dbc").stdout).messages[0]
    master, slave = os.openpty()
    command = [*TRIPCAST, "run", "--model", "example", "--interface", "slcan", "--channel", os.ttyname(slave)]
    received, tracking, deadline = b"", [], time.monotonic() + 60
    with subprocess.Popen(command) as daemon:
        while len(tracking) < 3 and time.monotonic() < deadline:
            if b"O\r" in received:
                os.write(master, b"T18FEF1008" + ccvs_data(30).hex().encode() + b"\r")
            if select.select([master], [], [], 0.1)[0]:
                received += os.read(master, 4096)
            lines = [line for line in received.split(b"\r")[:-1] if line.startswith(b"T18FFA7808")]
            frames = [message.decode(bytes.fromhex(line[10:].decode())) for line in lines]
            tracking = [frame for frame in frames if frame["Status"] == "tracking"]
        daemon.terminate()
    assert [frame["Counter"] - tracking[0]["Counter"] for frame in tracking] == [0, 1, 2]
    assert all(frame["CalibrationId"] == example_model.calibration_id for frame in tracking)
    assert all(frame["TripClass"] in (1, 2, 3) for frame in tracking)
