"""The options that say where speed is, the same for every command that reads it."""

import argparse
from dataclasses import fields
from pathlib import Path

from firmware_bridge.speed.source import InputOptions, PowerOptions


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where the speed is (by default J1939, or what a table's header says)")
    group.add_argument("--source", metavar="PGN[:ADDRESS]", help="use only this J1939 sender, as in CCVS:0x0B")
    group.add_argument("--dbc", type=Path, metavar="FILE", help="a DBC file that defines the speed")
    group.add_argument("--signal", metavar="[MESSAGE.]SIGNAL", help="the speed signal in that file")
    group.add_argument("--speed-unit", metavar="km/h|m/s|mph", help="where the file states none")
    group.add_argument("--log-channel", metavar="NAME", help="use only this channel of a log that has several")
    group.add_argument("--speed-column", metavar="NAME", help="a table's speed column")
    group.add_argument("--time-column", metavar="NAME", help="a table's time column")
    group.add_argument("--vehicle-column", metavar="NAME", help="tells apart the vehicles of one table")
    group.add_argument("--date-order", choices=("day-first", "month-first"), help="for dates such as 03/04/2024")


def input_options(args: argparse.Namespace) -> InputOptions:
    return InputOptions(**{option.name: getattr(args, option.name) for option in fields(InputOptions)})


def add_power_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where the power is (by default a column such as power_kw, if there is one)")
    group.add_argument("--power-column", metavar="NAME", help="a table's column of power; positive is consumption")
    group.add_argument("--power-signal", metavar="[MESSAGE.]SIGNAL", help="the power signal in the file of --dbc")
    group.add_argument("--power-unit", metavar="W|kW", help="where the file states none")


def power_options(args: argparse.Namespace) -> PowerOptions:
    return PowerOptions(args.power_column, args.power_unit, args.power_signal)


def add_logs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOG", help="CAN logs, speed tables or folders of them")
