"""The thin loop that owns the bus and the monotonic clock."""

import time

import can

from firmware_bridge.daemon.logic import Logic


def serve(bus: can.BusABC, logic: Logic) -> None:
    while True:
        tick_s, frames = int(time.monotonic()) + 1, []
        while (wait_s := tick_s - time.monotonic()) > 0:
            if frame := bus.recv(wait_s):
                frame.timestamp = min(time.monotonic(), tick_s)
                frames.append(frame)
        for frame in logic.tick(frames, tick_s):
            bus.send(frame)
