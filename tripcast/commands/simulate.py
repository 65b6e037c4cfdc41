"""Plays a log, a table or a synthetic shift as J1939 speed (CCVS, ten frames a second), live or into a file.

With --ecu-test it plays tripcast's own frames instead, through every class, status and fault, and says at each step
what the ECU should do. False frames on a real vehicle are dangerous, so it plays only onto vcan, the virtual bus or a
pty unless told otherwise.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

from firmware_bridge.bench import ecu_test, simulator
from firmware_bridge.bench.player import Player
from firmware_bridge.links.identifier import Identifier
from firmware_bridge.links.port import Frame
from firmware_bridge.links.wiring import Wiring
from firmware_bridge.model_store import EXAMPLE as EXAMPLE_MODEL
from firmware_bridge.model_store import load_model
from firmware_bridge.output.published_frame import Identifiers
from predictor.errors import InputError
from predictor.model import Model
from tripcast.input_options import add_input_options, input_options
from tripcast.options import add_identifier, add_wiring, identifiers
from tripcast.output_checks import check_outputs
from tripcast.terminal import STANDARD_STREAM, output_file

EXAMPLE = "tripcast simulate --interface socketcan --channel vcan0"
_Second = TypeVar("_Second")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, nargs="?", metavar="LOG", help="default: a synthetic shift")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the synthetic shift (default: 0)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE|-", help="write a candump log, and use no bus")
    parser.add_argument("--duration", type=int, metavar="S", help="stop after this many seconds")
    add_wiring(parser)
    parser.add_argument("--real-hardware", action="store_true", help="allow an interface that is not a bench's")
    parser.add_argument("--ecu-test", action="store_true", help="play tripcast's own frames, to test an ECU")
    parser.add_argument("--model", help="whose classes and CalibrationId the ECU test uses (default: the example)")
    add_identifier(parser)
    add_input_options(parser)


def execute(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.log, args.dbc, args.model])
    if args.duration is not None and args.duration < 1:
        raise InputError(f"--duration is {args.duration}; it must be 1 or more")
    if args.ecu_test:
        _test_ecu(args)
    else:
        _drive(args)


def _drive(args: argparse.Namespace) -> None:
    if args.model:
        raise InputError("--model goes with --ecu-test; to see what a model makes of a drive, give it to `run`")
    drive = simulator.logged_drive(args.log, input_options(args)) if args.log else simulator.synthetic_drive(args.seed)
    frames = simulator.speed_frames(_first(drive, args.duration))
    if args.output:
        with output_file(args.output) as file:
            simulator.write(frames, file)
    else:
        with closing(_player(args)) as player:
            simulator.play(frames, player)


def _test_ecu(args: argparse.Namespace) -> None:
    if args.log:
        raise InputError(f"--ecu-test plays a script of its own; leave out {args.log}")
    script = _narrated(load_model(args.model or EXAMPLE_MODEL), identifiers(args), args.output == STANDARD_STREAM)
    seconds = _first(script, args.duration)
    if args.output:
        with output_file(args.output) as file:
            for second, frames in enumerate(seconds):
                for frame in frames:
                    line = f"({second}.000000) can0 {Identifier(frame.arbitration_id)}#{frame.data.hex().upper()}\n"
                    file.write(line.encode())
    else:
        with closing(_player(args)) as player:
            for frames in seconds:
                player.play(frames, 1)


def _narrated(model: Model, chosen: Identifiers, piped: bool) -> Iterator[list[Frame]]:
    """The frames of each second. A step is printed as it begins."""
    stream = sys.stderr if piped else sys.stdout
    print(f"The ECU must be tuned for CalibrationId 0x{model.calibration_id:04X}.", file=stream)
    print(f"{'second':>6}  {'sent':42}the ECU should", file=stream)
    sender, second = ecu_test.Sender(chosen), 0
    for step in ecu_test.steps(len(model.trips), model.calibration_id, with_route=chosen.route is not None):
        print(f"{second:6}  {step.sent:42}{step.expected}", file=stream, flush=True)
        yield from sender.seconds(step)
        second += len(step.places)


def _first(seconds: Iterator[_Second], duration_s: int | None) -> Iterator[_Second]:
    return seconds if duration_s is None else islice(seconds, min(duration_s, sys.maxsize))


def _player(args: argparse.Namespace) -> Player:
    wiring = Wiring(args.interface, args.channel, args.bitrate)
    if not (wiring.is_bench or args.real_hardware):
        raise InputError(
            f"{wiring} may be a real vehicle, where false frames are dangerous; use a vcan, "
            "or add --real-hardware if no vehicle is attached"
        )
    return Player(wiring)
