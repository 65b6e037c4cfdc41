"""The daemon on slcan adapters of each kind, under a clock that the test moves."""

import random
from itertools import pairwise

import pytest

from firmware_bridge.speed.j1939_speed import ccvs_data
from tests.adapters import SPEED_LINE, Canable, Lawicel, MuteLawicel, OldCanable
from tests.daemon_bench import FRAME

CLAIM, OWN = "18EEFF80", "18FFA780"


@pytest.fixture
def start(bench, pty):
    return lambda **settings: bench(interface="slcan", channel=str(pty.path), bitrate=250_000, **settings)


def run(daemon, adapter, seconds, heard=SPEED_LINE):
    for _ in range(round(seconds * 10)):
        daemon.poll()
        adapter.step(daemon.now_s, heard)


def statuses(adapter):
    return [FRAME.decode(bytes.fromhex(line[10:]))["Status"].name for _, line in adapter.on_bus if line[1:9] == OWN]


@pytest.mark.parametrize("kind", [Canable, OldCanable])
def test_adapter_without_listen_only_records_sends_nothing_and_is_said_to_acknowledge(start, pty, caplog, kind):
    daemon, adapter = start(listen_only=True), kind(pty)
    run(daemon, adapter, 7, SPEED_LINE + b"T18EAFF21300EE00\r")
    assert daemon.status["speed_kmh"] == 30
    run(daemon, adapter, 25, b"")
    assert adapter.on_bus == []
    assert "acknowledges frames" in daemon.status["link_caveats"][f"slcan {pty.path}"]
    assert caplog.text.count("acknowledges frames") == 1


@pytest.mark.parametrize("kind", [Lawicel, MuteLawicel])
@pytest.mark.parametrize("boot_s", [0, 1.5, 3])
@pytest.mark.parametrize("quiet_s", [0, 15])
def test_adapter_that_accepts_listen_only_stays_silent(start, pty, kind, boot_s, quiet_s):
    daemon, adapter = start(listen_only=True), kind(pty, ready_s=1000 + boot_s)
    run(daemon, adapter, quiet_s, b"")
    run(daemon, adapter, 7)
    assert daemon.status["speed_kmh"] == 30
    run(daemon, adapter, 12, b"")
    assert "active" not in adapter.modes
    if kind is Lawicel:
        assert daemon.status["link_caveats"] == {}
    if boot_s < 2 and (kind is Lawicel or not quiet_s):
        assert "O" not in adapter.commands


def test_opening_does_not_make_a_canable_repeat_its_last_frame(start, pty):
    daemon, adapter = start(), Canable(pty)
    adapter.mode, adapter.buffer = "active", "T18FFA78080000000000000000"
    run(daemon, adapter, 30, b"")
    published = [line for _, line in adapter.on_bus if line[1:9] == OWN]
    assert adapter.identifiers[0] == CLAIM
    assert all(before != after for before, after in pairwise(published))


@pytest.mark.parametrize("kind", [Lawicel, Canable])
def test_adapter_that_reboots_on_opening_gets_the_claim_before_any_frame(start, pty, kind):
    daemon, adapter = start(), kind(pty, ready_s=1001.5)
    run(daemon, adapter, 5)
    assert adapter.commands[-8:].count("S5") == 1
    assert adapter.identifiers[:2] == [CLAIM, OWN]
    assert statuses(adapter)[-1] == "tracking"


@pytest.mark.parametrize("kind", [Lawicel, Canable])
def test_adapter_that_resets_later_is_opened_again_and_claims_again(start, pty, kind):
    daemon, adapter = start(), kind(pty)
    run(daemon, adapter, 5)
    adapter.mode, adapter.on_bus = "closed", []
    run(daemon, adapter, 13)
    assert adapter.identifiers[:2] == [CLAIM, OWN]
    assert statuses(adapter)[-1] == "tracking"


@pytest.mark.parametrize("phase_s", [0, 0.5, 0.8])
def test_openings_on_a_quiet_bus_cost_no_frame(start, pty, phase_s):
    daemon, adapter = start(now_s=1000 + phase_s), Canable(pty)
    run(daemon, adapter, 30, b"")
    seconds = [int(time_s) for time_s, line in adapter.on_bus if line[1:9] == OWN]
    assert adapter.identifiers.count(CLAIM) > 3
    assert seconds == list(range(seconds[0], seconds[-1] + 1))


def test_echoing_adapter_is_no_rival(start, pty, caplog):
    daemon, adapter = start(), Canable(pty, echo=True)
    run(daemon, adapter, 20)
    assert adapter.identifiers == [CLAIM, *[OWN] * 20]
    assert (daemon.status["pgn_also_from"], daemon.status["frames_from_our_address"], caplog.text) == ({}, 0, "")


@pytest.mark.parametrize(("letter", "length", "size"), [("D", "8", 8), ("B", "9", 12), ("B", "F", 64)])
def test_speed_in_a_can_fd_frame_is_read(start, pty, letter, length, size):
    daemon, data = start(), ccvs_data(42).ljust(size, b"\xbd")
    run(daemon, Canable(pty), 3, f"{letter}18FEF100{length}{data.hex().upper()}\r".encode())
    assert daemon.status["speed_kmh"] == 42


def test_noise_is_no_speed_and_hides_none(start, pty):
    daemon, adapter = start(), Canable(pty)
    cut = SPEED_LINE[:14] + b"\r" + SPEED_LINE[:-3] + b"\rT18\r\xff\xfe\a"
    cut_and_noise = cut + random.Random(0).randbytes(200)
    run(daemon, adapter, 5, cut_and_noise)
    assert set(statuses(adapter)) == {"no_speed"}
    run(daemon, adapter, 2, cut_and_noise + SPEED_LINE)
    assert statuses(adapter)[-1] == "tracking"


def test_unplugged_adapter_comes_back_with_one_line_in_the_journal(start, pty, caplog):
    daemon = start()
    run(daemon, Canable(pty), 2)
    pty.unplug()
    for _ in range(50):
        daemon.poll()
    pty.plug()
    run(daemon, adapter := Canable(pty), 4)
    assert adapter.identifiers[:2] == [CLAIM, OWN]
    assert statuses(adapter)[-1] == "tracking"
    assert len(caplog.records) == 1


def test_what_the_adapter_held_during_a_stall_is_not_fresh_speed(start, pty):
    daemon, adapter = start(), Canable(pty)
    run(daemon, adapter, 2)
    pty.write(SPEED_LINE * 20)
    daemon.now_s, adapter.on_bus = daemon.now_s + 4, []
    run(daemon, adapter, 2, b"")
    assert set(statuses(adapter)) == {"no_speed"}
