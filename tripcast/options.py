"""Options that several commands share."""

import argparse

from firmware_bridge.links.identifier import Identifier
from firmware_bridge.output.published_frame import DEFAULT_IDENTIFIER, DEFAULT_ROUTE_IDENTIFIER, Identifiers
from predictor.estimator import DEFAULT_METHOD, Method


def add_method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method", type=Method, choices=list(Method), default=DEFAULT_METHOD, help="default: %(default)s"
    )


def add_identifier(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--identifier",
        type=Identifier.parse,
        default=DEFAULT_IDENTIFIER,
        metavar="HEX",
        help="of the trip frame; up to 0x7FF it is 11-bit (default: 0x%(default)s)",
    )
    parser.add_argument(
        "--route-identifier",
        type=Identifier.parse,
        metavar="HEX",
        help=f"of the route frame (default: 0x{DEFAULT_ROUTE_IDENTIFIER}, with the trip frame's source address)",
    )


def identifiers(args: argparse.Namespace) -> Identifiers:
    return Identifiers.choose(args.identifier, args.route_identifier)


def add_wiring(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--interface", default="socketcan", metavar="NAME", help="of python-can (default: socketcan)")
    parser.add_argument("--channel", default="vcan0", metavar="NAME", help="default: vcan0")
    parser.add_argument("--bitrate", type=int, metavar="N", help="of the bus, for an adapter")
