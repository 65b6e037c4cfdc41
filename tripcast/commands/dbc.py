"""Prints the DBC file that defines the published frames: the trip frame and the route frame."""

import argparse

from firmware_bridge.output.published_frame import dbc_text
from tripcast.options import add_identifier

EXAMPLE = "tripcast dbc --identifier 0x18FF1080 > tripcast.dbc"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_identifier(parser)


def execute(args: argparse.Namespace) -> None:
    print(dbc_text(args.identifier, args.route_identifier), end="")
