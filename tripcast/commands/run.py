"""Reads speed from a CAN bus and publishes the trip class once a second."""

import argparse
from pathlib import Path

import can

from firmware_bridge.daemon.logic import Logic
from firmware_bridge.daemon.loop import serve
from firmware_bridge.model_store import load_model
from firmware_bridge.published_frame import DEFAULT_IDENTIFIER, Identifier
from firmware_bridge.speed_source import speed_decoder
from predictor.errors import InputError
from tripcast.input_options import add_input_options, input_options
from tripcast.options import add_method

EXAMPLE = "tripcast run --model example --interface socketcan --channel vcan0"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a model file, or `example` on a bench")
    parser.add_argument("--interface", required=True, help="a python-can interface")
    parser.add_argument("--channel", required=True)
    parser.add_argument("--bitrate", type=int)
    parser.add_argument("--identifier", type=Identifier.parse, metavar="HEX", help="of the published frame")
    add_method(parser)
    add_input_options(parser, tables=False)


def execute(args: argparse.Namespace) -> None:
    bench = args.interface == "virtual" or str(Path(args.channel).resolve()).startswith("/dev/pts/")
    if not bench and not args.channel.startswith("vcan") and not (args.identifier and args.bitrate):
        raise InputError(f"{args.channel} is real hardware; state --identifier and --bitrate")
    identifier = args.identifier or DEFAULT_IDENTIFIER
    logic = Logic(load_model(args.model), args.method, speed_decoder(input_options(args)), identifier)
    with can.Bus(interface=args.interface, channel=args.channel, bitrate=args.bitrate) as bus:
        serve(bus, logic)
