import threading
import time

import can
import pytest

from firmware_bridge.links import can_port
from firmware_bridge.links.identifier import Identifier


class Driver:
    """One of its calls ignores any time limit, until it is released."""

    def __init__(self, hangs_in):
        self.hangs_in, self.hanging, self.released = hangs_in, threading.Event(), threading.Event()
        self.failure = None

    def call(self, name):
        if name == self.hangs_in:
            self.hanging.set()
            self.released.wait()

    def open(self, *_, **__):
        self.call("open")
        return self

    def recv(self, timeout):
        self.call("recv")
        if self.failure:
            raise self.failure
        time.sleep(0.001)

    def send(self, message, timeout):
        self.call("send")

    def shutdown(self):
        self.call("shutdown")


def until(daemon, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        daemon.poll(0.5)
        time.sleep(0.001)


@pytest.fixture
def start(bench, monkeypatch):
    def start(driver, **settings):
        monkeypatch.setattr(can_port, "_THREAD_WAIT_S", 0.05)
        daemon = bench(interface="ixxat", channel="0", bitrate=250_000, identifier=Identifier(0x5A0), **settings)
        monkeypatch.setattr(can, "Bus", driver.open)
        return daemon

    return start


@pytest.mark.parametrize("call", ["open", "recv", "send"])
def test_driver_that_hangs_does_not_stall_the_beat_and_is_used_once_it_returns(start, call):
    daemon = start(driver := Driver(call))
    until(daemon, driver.hanging.is_set)
    second = daemon.plan.logic.second
    daemon.drive([None] * 10)
    assert (daemon.plan.logic.second, daemon.plan.output.sent) == (second + 10, 0)
    assert daemon.plan.output.condition != "up"
    driver.released.set()
    until(daemon, lambda: daemon.plan.output.sent)


def test_driver_that_fails_is_reported_and_opened_again(start, caplog):
    daemon = start(driver := Driver(None), listen_only=True)
    driver.failure = can.CanOperationError("unplugged")
    until(daemon, lambda: "is down (unplugged)" in caplog.text)
    driver.failure = None
    until(daemon, lambda: daemon.plan.input.condition == "up")
    assert "acknowledges frames" in daemon.status["link_caveats"]["ixxat 0"]
