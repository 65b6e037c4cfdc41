import random
import time
from itertools import pairwise

import can
import j1939
import pytest

from firmware_bridge.daemon.status import status
from firmware_bridge.links.identifier import Identifier

NAME = 0x1000FF0000000123
CLAIM, CANNOT_CLAIM, OWN = 0x18EEFF80, 0x18EEFFFE, 0x18FFA780


def identifiers(daemon, since=0):
    return [frame.arbitration_id for frame in daemon.sent[since:]]


def run(daemon, seconds):
    for _ in range(round(seconds * 10)):
        daemon.poll()


def run_until(daemon, node, state):
    """The other stack keeps real time."""
    deadline = time.monotonic() + 60
    while node.state != state:
        assert time.monotonic() < deadline
        time.sleep(0.01)
        daemon.poll(0.2)


@pytest.fixture
def other_stack():
    """A node of can-j1939, an independent implementation."""
    units = []

    def start(daemon, name, address):
        units.append(j1939.ElectronicControlUnit())
        units[-1].connect(interface="virtual", channel=daemon.plan.input.wiring.channel)
        node = units[-1].add_ca(name=j1939.Name(value=name), device_address=address)
        node.start()
        return node

    yield start
    for unit in units:
        unit.disconnect()
        unit.stop()


def test_it_claims_and_waits_250_ms_before_publishing(bench):
    daemon = bench(1000.7, j1939_name=NAME)
    run(daemon, 2)
    assert identifiers(daemon) == [CLAIM, OWN]
    assert daemon.sent[1].timestamp - daemon.sent[0].timestamp >= 0.25
    assert j1939.Name(bytes=daemon.sent[0].data).value == NAME


def test_it_defends_its_address_against_a_higher_name(bench, other_stack):
    daemon = bench(j1939_name=NAME)
    run(daemon, 1)
    rival = other_stack(daemon, NAME + 1, 0x80)
    run_until(daemon, rival, j1939.ControllerApplication.State.CANNOT_CLAIM)
    run(daemon, 2)
    assert daemon.published[-1]["time"] > daemon.now_s - 1


def test_it_yields_to_a_lower_name_and_falls_silent(bench, other_stack):
    daemon = bench(j1939_name=NAME)
    run(daemon, 1)
    rival = other_stack(daemon, NAME - 1, 0x80)
    run_until(daemon, rival, j1939.ControllerApplication.State.NORMAL)
    run(daemon, 10)
    assert (rival.state, rival.device_address) == (j1939.ControllerApplication.State.NORMAL, 0x80)
    assert identifiers(daemon)[-1] == CANNOT_CLAIM
    assert "another node holds address 0x80" in status(daemon.plan, {}, 0)["output"]
    daemon.say(0x18EAFF21, b"\x00\xee\x00")
    run(daemon, 1)
    assert [f.arbitration_id for f in daemon.sent if f.data == NAME.to_bytes(8, "little")][1:] == [CANNOT_CLAIM] * 2


@pytest.mark.parametrize(
    ("pgn", "destination", "answer"),
    [(0xEE00, 0xFF, [CLAIM]), (0xEE00, 0x80, [CLAIM]), (0xEE00, 0x81, []), (0xFFA7, 0x80, [OWN]), (0xFEDA, 0x80, [])],
)
def test_it_answers_requests_for_its_claim_and_its_frame_only(bench, other_stack, pgn, destination, answer):
    daemon = bench()
    run(daemon, 1.2)
    asker = other_stack(daemon, 1, 0x21)
    while asker.state != j1939.ControllerApplication.State.NORMAL:
        time.sleep(0.05)
    asker.send_request(0, pgn, destination)
    before = len(daemon.sent)
    run(daemon, 0.2)
    assert [identifier for identifier in identifiers(daemon, before) if identifier & 0xFF != 0x21] == answer


def test_under_a_flood_it_sends_only_its_own_two_identifiers_at_a_bounded_rate(bench):
    daemon, rng = bench(j1939_name=NAME), random.Random(0)
    for _ in range(200):
        for _ in range(20):
            daemon.say(0x18EAFF21, rng.choice([b"\x00\xee\x00", b"\xa7\xff\x00", rng.randbytes(3), b""]))
            daemon.say(CLAIM, (NAME + 1).to_bytes(8, "little"))
            daemon.say(rng.getrandbits(29), rng.randbytes(rng.randrange(9)))
        daemon.poll()
    assert set(identifiers(daemon)) == {CLAIM, OWN}
    assert identifiers(daemon).count(CLAIM) <= 5 * 20
    assert 20 <= len(daemon.published) <= 2 * 20 + 1
    assert all((b["Counter"] - a["Counter"]) % 16 == 1 for a, b in pairwise(daemon.published))


def test_its_pgn_from_another_node_is_logged_once_and_shown(bench, caplog):
    daemon = bench(listen_only=True)
    daemon.poll()
    for _ in range(5):
        daemon.say(0x0CFFA733, bytes(8))
        daemon.poll()
    assert status(daemon.plan, {}, 0)["pgn_also_from"] == {"0x0CFFA733": 5}
    assert caplog.text.count("another node sends our PGN") == 1


def test_claim_with_its_own_name_is_not_answered(bench):
    daemon = bench(j1939_name=NAME)
    for _ in range(20):
        daemon.say(CLAIM, NAME.to_bytes(8, "little"))
        daemon.poll()
    assert identifiers(daemon) == [CLAIM, OWN, OWN]


@pytest.mark.parametrize("listen_only", [True, False])
def test_any_frame_from_its_address_is_logged_once_and_shown(bench, caplog, listen_only):
    daemon = bench(listen_only=listen_only)
    daemon.drive([30] * 2)
    assert daemon.status["frames_from_our_address"] == 0
    for identifier in (0x18FECA80, 0x0CF00480, 0x18FECA81):
        daemon.say(identifier, bytes(8))
    daemon.poll()
    assert (daemon.status["address"], daemon.status["frames_from_our_address"]) == (0x80, 2)
    assert caplog.text.count("another node uses our address") == 1


@pytest.mark.parametrize("mode", ["listen_only", "record_only"])
def test_silent_modes_send_nothing_even_when_asked(bench, tmp_path, mode):
    daemon = bench(state_dir=tmp_path, **{mode: True})
    daemon.drive([30] * 3)
    daemon.say(0x18EAFF21, b"\x00\xee\x00")
    daemon.drive([30] * 3)
    assert daemon.sent == []
    assert status(daemon.plan, {}, 0)["speed_kmh"] == 30


def test_separate_output_gets_an_11_bit_frame_and_no_claim(bench):
    daemon = bench(output_channel="output", identifier=Identifier(0x5A0))
    with can.Bus("output", "virtual") as output:
        daemon.drive([30] * 3)
        frames = list(iter(lambda: output.recv(0), None))
    assert daemon.sent == []
    assert {(frame.arbitration_id, frame.is_extended_id) for frame in frames} == {(0x5A0, False)}
