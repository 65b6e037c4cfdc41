import errno
import gc
import logging
import math
import sys
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import can
import numpy as np
import pytest

from firmware_bridge.daemon.logic import Logic
from firmware_bridge.daemon.publisher import Publisher
from firmware_bridge.daemon.status import status
from firmware_bridge.daemon.systemd import FloodGate
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.links import link
from firmware_bridge.links.port import Frame
from firmware_bridge.model_store import load_model, save_model
from firmware_bridge.output.published_frame import Identifiers
from firmware_bridge.speed.j1939_speed import J1939Speed, ccvs_data
from predictor.estimator import DEFAULT_METHOD
from tests.daemon_bench import MODEL


def assert_steady_beat(daemon):
    assert {round(b["time"] - a["time"], 1) for a, b in pairwise(daemon.published)} == {1}


@pytest.mark.parametrize("phase", range(10))
def test_no_speed_is_published_within_4_s_of_the_last_frame(bench, phase):
    daemon = bench()
    for _ in range(20 + phase):
        daemon.say(0x18FEF100, ccvs_data(30))
        last_s = daemon.now_s
        daemon.poll()
    for _ in range(60):
        daemon.poll()
    first = next(frame for frame in daemon.published if frame["Status"] == "no_speed")
    assert 3 < first["time"] - last_s <= 4
    assert first["TripClass"] == first["Probability1"] == "not_available"
    assert_steady_beat(daemon)


def test_frames_queued_during_a_stall_are_not_fresh_speed(bench):
    daemon = bench()
    daemon.drive([30] * 3)
    before = len(daemon.published)
    for step_s in (10.5, 0.1):  # the second lot is an adapter's own backlog
        daemon.say(0x18FEF100, ccvs_data(50))
        daemon.poll(step_s)
    daemon.drive([None])
    assert [frame["Status"] for frame in daemon.published[before:]] == ["no_speed"] * 2
    daemon.drive([30] * 2)
    assert daemon.published[-1]["Status"] == "tracking"


def test_frame_that_waited_through_a_stall_of_2_s_gives_no_speed(bench):
    """It would still be young enough for the sampler."""
    daemon = bench()
    daemon.drive([None] * 2)
    daemon.say(0x18FEF100, ccvs_data(50))
    daemon.poll(2)
    assert daemon.published[-1]["Status"] == "no_speed"
    assert daemon.status["counters"]["stale_frames"] == 1


@pytest.mark.parametrize("invalid_kmh", [math.nan, 200])
def test_invalid_reading_does_not_hide_the_valid_one_before_it(bench, invalid_kmh):
    daemon = bench()
    daemon.drive([None])
    for speed_kmh in (20, 30, invalid_kmh):
        daemon.say(0x18FEF100, ccvs_data(speed_kmh))
    daemon.drive([invalid_kmh])
    assert (daemon.status["speed_kmh"], daemon.status["counters"]["invalid_speeds"]) == (30, 3)


@pytest.mark.parametrize("max_age_s", [0, 10])
@pytest.mark.parametrize("reloaded", [False, True])
def test_live_reading_counts_for_3_s_whatever_the_model(bench, tmp_path, max_age_s, reloaded):
    model = load_model(MODEL)
    model = replace(model, thresholds=replace(model.thresholds, max_age_s=max_age_s))
    save_model(model, tmp_path / "model")
    daemon = bench(model=MODEL if reloaded else str(tmp_path / "model"))
    daemon.plan.logic.tracker.queue(model)
    daemon.drive([None] + [30] * 3 + [None] * 4)
    assert daemon.plan.logic.tracker.model.thresholds.max_age_s == max_age_s
    assert [frame["Status"] for frame in daemon.published[1:]] == ["tracking"] * 5 + ["no_speed"] * 2


@pytest.mark.parametrize("start_s", [1000.0, 1000.4, 1000.9])
def test_speed_frame_in_the_very_first_poll_is_used(bench, start_s):
    daemon = bench(start_s)
    daemon.plan.input.receive(start_s + 0.1)
    daemon.say(0x18FEF100, ccvs_data(30))
    daemon.poll()
    daemon.drive([None])
    assert daemon.status["speed_kmh"] == 30


@pytest.mark.parametrize(
    ("identifier", "cause"),
    [(None, "the bit rate"), (0x0CF00400, "none with J1939 CCVS"), (0x18FEF100, "only as not available")],
)
def test_link_that_is_up_but_gives_no_speed_says_why_once(bench, caplog, identifier, cause):
    daemon = bench()
    for _ in range(60):
        if identifier:
            daemon.say(identifier, ccvs_data(math.nan))
        daemon.poll(0.5)
    (line,) = caplog.messages
    assert cause in line
    assert cause in daemon.status["why_no_speed"]
    daemon.drive([30])
    assert daemon.status["why_no_speed"] is None


def test_sender_stuck_at_0_gives_way_and_is_named_once(bench, caplog):
    daemon = bench()
    for speed_kmh in range(20, 40):
        daemon.say(0x18FEF10B, ccvs_data(speed_kmh))
        daemon.drive([0])
    stuck = "CCVS (PGN 65265) from address 0x00"
    assert (daemon.status["speed_kmh"], daemon.status["stuck_senders"]) == (39, [stuck])
    (line,) = caplog.messages
    assert line.startswith(f"{stuck} is stuck at 0")
    daemon.drive([40])
    assert daemon.status["stuck_senders"] == []


def test_wall_clock_jumps_change_neither_the_beat_nor_the_recording(bench, monkeypatch, tmp_path):
    daemon = bench(state_dir=tmp_path)
    for wall_s in (1.7e9, 0, 2e9):
        monkeypatch.setattr(time, "time", lambda wall_s=wall_s: wall_s)
        daemon.drive([30] * 40)
    daemon.stop()
    assert_steady_beat(daemon)
    assert {frame["Status"] for frame in daemon.published} == {"tracking"}
    (recording,) = (tmp_path / "recordings").iterdir()
    assert set(np.diff(np.loadtxt(recording, delimiter=",", skiprows=1, usecols=0))) == {1}


def test_missing_interface_is_tried_once_a_second_and_logged_once(bench, monkeypatch, caplog):
    attempts = []

    def missing(*_):
        attempts.append(None)
        raise OSError(errno.ENODEV, "No such device")

    daemon = bench()
    with monkeypatch.context() as patch:
        patch.setattr(link, "open_port", missing)
        for _ in range(300):
            daemon.poll()
    assert len(attempts) == 30
    assert len(caplog.records) == 1
    daemon.drive([30] * 4)
    assert daemon.published[-1]["Status"] == "tracking"


def test_full_transmit_queue_drops_frames_and_does_not_send_them_late(bench, monkeypatch, caplog):
    def full(*_, **__):
        raise can.CanOperationError("Transmit buffer full")

    daemon = bench()
    daemon.drive([30] * 2)
    with monkeypatch.context() as patch:
        patch.setattr(daemon.plan.output._port._bus, "send", full)
        daemon.drive([30] * 20)
    before = len(daemon.sent)
    daemon.drive([30] * 2)
    assert len(daemon.sent) == before + 2
    assert len(caplog.records) == 1
    assert status(daemon.plan, {}, 0)["counters"]["frames_not_sent"] == 20


@pytest.mark.parametrize("fault", [errno.ENOSPC, errno.EROFS])
def test_disk_fault_is_logged_once_and_costs_neither_beat_nor_rows(bench, monkeypatch, caplog, tmp_path, fault):
    def refuse(path, mode="r", *args, real=Path.open, **options):
        if mode == "ab" and fault == errno.ENOSPC:
            with real(path, mode) as file:
                file.write(b"17")  # half a line fits
        if mode in ("ab", "wb"):
            raise OSError(fault, "refused")
        return real(path, mode, *args, **options)

    daemon = bench(state_dir=tmp_path)
    daemon.drive([30] * 40)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        daemon.drive([30, 31] * 100)
    assert len(caplog.records) == len(daemon.storage.faults) == 2
    daemon.drive([30] * 70)
    daemon.stop()
    assert daemon.storage.faults == {}
    assert_steady_beat(daemon)
    (recording,) = (tmp_path / "recordings").iterdir()
    assert np.diff(np.loadtxt(recording, delimiter=",", skiprows=1, usecols=0)).tolist() == [1] * 309


def test_flapping_fault_cannot_flood_the_journal(monkeypatch):
    gate, passed = FloodGate(), []
    for second in range(3600):
        monkeypatch.setattr(time, "monotonic", lambda second=second: second)
        record = logging.makeLogRecord({"msg": "%s is down", "args": ("can0",)})
        if gate.filter(record):
            passed.append(record.getMessage())
    assert len(passed) == 10 + 11
    assert "299 such lines were left out" in passed[-1]


def test_a_hundred_days_leave_memory_flat():
    """A short trip a day in steps of three seconds keeps this quick; the benchmarks drive a whole month."""
    logic = Logic(J1939Speed(), Tracker(load_model(MODEL), DEFAULT_METHOD), Publisher(Identifiers(), 1))
    speeds, blocks = [0, 5, *range(20, 40), 5, *[0] * 8], []
    for day in range(101):
        for step, speed_kmh in enumerate([*speeds, *speeds]):
            now_s = day * 86400 + step * 3
            logic.step([Frame(0x18FEF100, True, ccvs_data(speed_kmh), now_s)], [], now_s)
        if day in (30, 100):
            gc.collect()
            sys._clear_type_cache()  # it holds on to names at random
            blocks.append(sys.getallocatedblocks())
    assert len(logic.tracker.recent) == 20
    assert blocks[1] - blocks[0] < 70
