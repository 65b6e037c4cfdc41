"""Decodes the published frames live, as an ECU would, and flags counter and checksum faults. It sends nothing."""

import argparse
import time
from contextlib import closing

from tripcast.options import add_identifier, add_wiring

EXAMPLE = "tripcast monitor --interface socketcan --channel vcan0"
_POLL_S = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_wiring(parser)
    add_identifier(parser)
    parser.add_argument("--count", type=int, metavar="N", help="stop after N frames, and exit 1 if there was a fault")


def execute(args: argparse.Namespace) -> int:
    from firmware_bridge.bench.frame_monitor import FrameMonitor
    from firmware_bridge.links.link import Link
    from firmware_bridge.links.wiring import Wiring

    wanted = [(args.identifier.value, 0x1FFFFFFF, args.identifier.extended)]
    monitor = FrameMonitor(time.monotonic())
    with closing(Link(Wiring(args.interface, args.channel, args.bitrate), wanted, silent=True)) as link:
        while args.count is None or monitor.frames < args.count:
            now_s = time.monotonic()
            frames = link.receive(now_s)[: args.count and args.count - monitor.frames]
            for line in monitor.lines([bytes(frame.data) for frame in frames], now_s):
                print(time.strftime("%H:%M:%S"), line, flush=True)
            time.sleep(_POLL_S)
    return int(monitor.faults > 0)
