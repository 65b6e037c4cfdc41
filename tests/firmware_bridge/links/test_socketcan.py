"""On a stand-in for the kernel. The gateway test has the real one."""

import os
import socket
import subprocess

import pytest

from firmware_bridge.links import socketcan_port
from firmware_bridge.speed.j1939_speed import ccvs_data
from tests.adapters import CanSocket
from tests.support import ROOT

CLAIM, OWN = 0x18EEFF80, 0x18FFA780
BUS_OFF, RESTARTED = socket.CAN_ERR_FLAG | 0x40, socket.CAN_ERR_FLAG | 0x100
SPEED, OTHER = socket.CAN_EFF_FLAG | 0x18FEF100, socket.CAN_EFF_FLAG | 0x0CF00400


@pytest.fixture
def kernel(monkeypatch):
    kernel = CanSocket()
    monkeypatch.setattr(socketcan_port, "open_socket", lambda: kernel)
    return kernel


@pytest.fixture
def daemon(bench, kernel):
    return bench(interface="socketcan", channel="vcan9")


def run(daemon, seconds):
    for _ in range(round(seconds * 10)):
        daemon.poll()


@pytest.mark.parametrize("sign", [RESTARTED, OTHER, None], ids=["reported", "another node's frame", "our own frame"])
def test_it_claims_again_after_bus_off_whichever_sign_of_recovery_comes(daemon, kernel, sign):
    kernel.arrive(SPEED, ccvs_data(30))
    run(daemon, 2)
    kernel.on_bus = False
    kernel.arrive(BUS_OFF)
    run(daemon, 3.2)
    assert daemon.plan.output.condition.startswith("bus-off")
    kernel.on_bus, kernel.sent = True, []
    if sign:
        kernel.arrive(sign)
    run(daemon, 2)
    assert daemon.plan.output.condition == "up"
    assert kernel.sent == ([CLAIM, OWN, OWN] if sign else [OWN, CLAIM, OWN])
    assert daemon.status["pgn_also_from"] == {}


def test_claim_that_meets_a_full_queue_is_sent_before_any_frame(daemon, kernel):
    kernel.on_bus = False
    run(daemon, 3.9)
    kernel.on_bus = True
    run(daemon, 1.5)
    assert kernel.sent == [CLAIM, OWN]


def test_kernel_filters_once_a_frame_has_shown_that_the_bus_works(daemon, kernel):
    run(daemon, 1)
    assert "carried no frame" in daemon.status["why_no_speed"]
    kernel.arrive(OTHER)
    run(daemon, 1)
    assert "carries frames, but none with" in daemon.status["why_no_speed"]
    for word in (OTHER, 0x100, SPEED):
        kernel.arrive(word, ccvs_data(30))
    assert len(kernel.waiting) == 1
    run(daemon, 1)
    assert (daemon.status["speed_kmh"], daemon.status["why_no_speed"]) == (30, None)


def set_up_interface(folder, refused, **settings):
    """As in drivers/net/can/dev/netlink.c, `ip` fails a whole command for one setting that is refused."""
    (folder / "ip").write_text(
        f'#!/bin/sh\ncase "$*" in *{refused}*) echo "Operation not supported" >&2; exit 2;; esac\n'
        f'echo "$*" >> {folder}/done\n'
    )
    (folder / "ip").chmod(0o755)
    (folder / "done").touch()
    environment = {"PATH": f"{folder}:{os.defpath}", "BITRATE": "250000"} | settings
    script = subprocess.run([ROOT / "deploy/can-up.sh", "can0"], env=environment, capture_output=True, text=True)
    return script, (folder / "done").read_text().splitlines()


@pytest.mark.parametrize(
    ("refused", "listen_only"), [("nothing", "on"), ("restart-ms", "on"), ("restart-ms", "off"), ("listen-only", "off")]
)
def test_interface_comes_up_without_a_setting_that_it_can_do_without(tmp_path, refused, listen_only):
    script, done = set_up_interface(tmp_path, refused, LISTEN_ONLY=listen_only)
    wanted = ["bitrate 250000", f"listen-only {listen_only}", "restart-ms 1000"]
    settings = [f"link set can0 type can {setting}" for setting in wanted if refused not in setting]
    assert (script.returncode, done) == (0, ["link set can0 down", *settings, "link set can0 up"])


@pytest.mark.parametrize(
    ("refused", "settings", "cause"),
    [
        ("listen-only", {"LISTEN_ONLY": "on"}, "has no listen-only mode"),
        ("bitrate", {"LISTEN_ONLY": "off"}, "does not take 250000 bit/s"),
        ("nothing", {"LISTEN_ONLY": "yes"}, "LISTEN_ONLY must be on or off"),
        ("nothing", {}, "LISTEN_ONLY must be on or off"),
        ("nothing", {"LISTEN_ONLY": "on", "BITRATE": "0"}, "BITRATE must be"),
    ],
)
def test_interface_stays_down_rather_than_disturb_the_bus(tmp_path, refused, settings, cause):
    script, done = set_up_interface(tmp_path, refused, **settings)
    assert script.returncode == 2
    assert cause in script.stderr.splitlines()[-1]
    assert done[0] == "link set can0 down"
    assert "link set can0 up" not in done
