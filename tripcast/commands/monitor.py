"""Decodes the published frames live, as an ECU would, and flags counter and checksum faults. It sends nothing."""

import argparse
import time
from contextlib import closing

from predictor.errors import InputError
from tripcast.options import add_identifier, add_wiring, identifiers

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

    if args.count is not None and args.count < 1:
        raise InputError(f"--count is {args.count}; it must be 1 or more")
    monitor = FrameMonitor(identifiers(args), time.monotonic())
    with closing(Link(Wiring(args.interface, args.channel, args.bitrate), monitor.filters, silent=True)) as link:
        while args.count is None or monitor.frames < args.count:
            now_s = time.monotonic()
            frames = link.receive(now_s)
            if args.count:
                frames = frames[: args.count - monitor.frames]
            for line in monitor.lines(frames, now_s):
                print(time.strftime("%H:%M:%S"), line, flush=True)
            time.sleep(_POLL_S)
    return int(monitor.faults > 0)
