"""The daemon under test, without its loop."""

import uuid
from pathlib import Path

import can
import cantools
import numpy as np
from crccheck.crc import Crc8SaeJ1850

from firmware_bridge.daemon import loop
from firmware_bridge.daemon.config import Config
from firmware_bridge.daemon.plan import make_plan
from firmware_bridge.daemon.status import status
from firmware_bridge.daemon.storage import Storage
from firmware_bridge.output.published_frame import dbc_text
from firmware_bridge.speed.j1939_speed import ccvs_data
from predictor.place.places import Places

FRAME, ROUTE_FRAME = cantools.database.load_string(dbc_text()).messages
MODEL = str(Path(__file__).parent / "released/0.1.0/model.msgpack")  # it has no map, and never changes


def sealed(message, signals):
    """A payload by cantools and crccheck alone."""
    guarded = message.encode(signals | {"Checksum": 0})[:7]
    return guarded + bytes([Crc8SaeJ1850.calc(guarded)])


def places_of(rows):
    """From rows of run, metres, seconds and charge target."""
    run, to_terminal_m, to_terminal_s, charge_target = np.array(rows, float).T
    return Places(run.astype(int), to_terminal_m, to_terminal_s, charge_target, on_map_m=to_terminal_m)


class Bench:
    """The daemon's own poll on python-can's virtual bus, under a clock that the test moves."""

    def __init__(self, now_s, boot_id="boot1234", **settings):
        self.now_s, self.sent, channel = now_s, [], uuid.uuid4().hex
        self.peer = can.Bus(channel, "virtual")
        self.plan = make_plan(Config(**{"model": MODEL, "interface": "virtual", "channel": channel} | settings))
        self.storage = Storage(self.plan, boot_id, now_s)

    def poll(self, step_s=0.1):
        self.now_s, logic = round(self.now_s + step_s, 3), self.plan.logic
        second, loop.clock_s = logic.second, lambda: self.now_s
        loop.poll(self.plan)
        if logic.second != second:
            self.storage.keep(logic.last_tick, self.now_s)
            self.storage._writer.submit(int).result()  # the disk is done before time moves on
        while frame := self.peer.recv(0):
            frame.timestamp = self.now_s
            self.sent.append(frame)

    def say(self, identifier, data):
        self.peer.send(can.Message(arbitration_id=identifier, data=data))

    def drive(self, speeds_kmh):
        """One second for each; None sends nothing."""
        for speed_kmh in speeds_kmh:
            for _ in range(2):
                if speed_kmh is not None:
                    self.say(0x18FEF100, ccvs_data(speed_kmh))
                self.poll(0.5)

    @property
    def published(self):
        return self._decoded(FRAME)

    @property
    def places(self):
        return self._decoded(ROUTE_FRAME)

    @property
    def status(self):
        return status(self.plan, self.storage.faults, 0)

    def _decoded(self, message):
        frames = [frame for frame in self.sent if frame.arbitration_id == message.frame_id]
        decoded = (message.decode(frame.data) | {"time": frame.timestamp} for frame in frames)
        return [{name: getattr(value, "name", value) for name, value in frame.items()} for frame in decoded]

    def stop(self):
        self.storage.close(self.now_s)

    def crash(self):
        self.storage._state = self.storage._recorder = None
        self.stop()
