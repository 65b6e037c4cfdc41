import math

from firmware_bridge.bench.frame_monitor import FrameMonitor
from firmware_bridge.links.port import Frame
from firmware_bridge.output.published_frame import Identifiers
from tests.daemon_bench import FRAME, ROUTE_FRAME, sealed

TRIP = dict.fromkeys(["Probability1", "Probability2"], 0.5) | dict.fromkeys(
    ["Probability3", "Probability4", "SnippetClass"], "not_available"
)
TRIP |= {"TripClass": 2, "Status": "tracking", "CalibrationId": 0xBEEF}
PLACE = {"Run": 3, "DistanceToTerminal": 1230, "TimeToTerminal": 340, "ChargeTarget": 45.5}


def trip(counter):
    return Frame(FRAME.frame_id, True, sealed(FRAME, TRIP | {"Counter": counter}))


def route(counter, **signals):
    return Frame(ROUTE_FRAME.frame_id, True, sealed(ROUTE_FRAME, PLACE | signals | {"Counter": counter}))


def faults(lines):
    return [line.partition("FAULT: ")[2].split(":")[0] for line in lines]


def test_it_puts_both_frames_in_words_and_keeps_their_counters_apart():
    monitor = FrameMonitor(Identifiers(), 0)
    frames = [trip(15), route(7), trip(0), route(8, ChargeTarget="not_available"), route(9, Run="not_available")]
    assert [" ".join(line.split()) for line in monitor.lines(frames, 0)] == [
        "counter 15 tracking class 2 50% 50% snippet - calibration 0xBEEF",
        "counter 7 run 3 1230 m and 340 s to the terminal charge target 45.5%",
        "counter 0 tracking class 2 50% 50% snippet - calibration 0xBEEF",
        "counter 8 run 3 1230 m and 340 s to the terminal charge target -",
        "counter 9 not located",
    ]


def test_it_flags_counter_checksum_and_length_faults_in_each_frame():
    for frame in (trip, route):
        spoilt, short = frame(4), frame(4)
        spoilt.data, short.data = b"\0" + spoilt.data[1:], short.data[:7]
        lines = FrameMonitor(Identifiers(), 0).lines([frame(0), frame(0), frame(3), spoilt, short, frame(4)], 0)
        assert faults(lines) == ["", "counter repeated", "counter jumped from 0", "bad checksum", "7 bytes, not 8", ""]


def test_3_s_without_a_new_counter_is_one_fault_and_a_route_frame_that_never_came_is_none():
    monitor = FrameMonitor(Identifiers(), 0)
    assert faults(monitor.lines([trip(0)], 1)) == [""]
    assert faults(monitor.lines([trip(0)], 3.9)) == ["counter repeated"]
    assert faults(monitor.lines([], 4.1)) == ["no new frame for 3 s"]
    assert faults(monitor.lines([trip(1), route(0)], 60)) == ["", ""]
    assert faults(monitor.lines([trip(2)], 63.1)) == ["", "no new route frame for 3 s"]
    assert faults(monitor.lines([], math.inf)) == ["no new frame for 3 s"]
