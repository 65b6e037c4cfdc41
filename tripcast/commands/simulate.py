"""Plays a log, a table or a synthetic shift as J1939 speed (CCVS, ten frames a second), live or into a file.

False speed on a real vehicle is dangerous, so it plays only onto vcan, the virtual bus or a pty unless told otherwise.
"""

import argparse
from pathlib import Path

from predictor.errors import InputError
from tripcast.input_options import add_input_options, check_outputs, input_options
from tripcast.options import add_wiring
from tripcast.terminal import output_file

EXAMPLE = "tripcast simulate --interface socketcan --channel vcan0"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, nargs="?", metavar="LOG", help="default: a synthetic shift")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the synthetic shift (default: 0)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE|-", help="write a candump log, and use no bus")
    parser.add_argument("--duration", type=int, metavar="S", help="stop after this many seconds")
    add_wiring(parser)
    parser.add_argument("--real-hardware", action="store_true", help="allow an interface that is not a bench's")
    add_input_options(parser)


def execute(args: argparse.Namespace) -> None:
    from firmware_bridge.bench import simulator
    from firmware_bridge.links.wiring import Wiring

    check_outputs([args.output], [args.log, args.dbc])
    drive = simulator.logged_drive(args.log, input_options(args)) if args.log else simulator.synthetic_drive(args.seed)
    frames = simulator.speed_frames(drive, args.duration)
    if args.output:
        with output_file(args.output) as file:
            simulator.write(frames, file)
        return
    wiring = Wiring(args.interface, args.channel, args.bitrate)
    if not (wiring.is_bench or args.real_hardware):
        raise InputError(
            f"{wiring} may be a real vehicle, where false speed is dangerous; use a vcan, "
            "or add --real-hardware if no vehicle is attached"
        )
    simulator.play(frames, wiring)
