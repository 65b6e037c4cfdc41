"""The options that say where speed is, the same for every command that reads it."""

import argparse
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from firmware_bridge.speed.source import InputOptions
from predictor import model_file
from predictor.errors import InputError
from tripcast.terminal import STANDARD_STREAM


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where the speed is (by default J1939, or what a table's header says)")
    group.add_argument("--source", metavar="PGN[:ADDRESS]", help="use only this J1939 sender, as in CCVS:0x0B")
    group.add_argument("--dbc", type=Path, metavar="FILE", help="a DBC file that defines the speed")
    group.add_argument("--signal", metavar="[MESSAGE.]SIGNAL", help="the speed signal in that file")
    group.add_argument("--speed-unit", metavar="km/h|m/s|mph", help="where the file states none")
    group.add_argument("--log-channel", metavar="NAME", help="use only this channel of a log that has several")
    group.add_argument("--speed-column", metavar="NAME", help="a table's speed column")
    group.add_argument("--time-column", metavar="NAME", help="a table's time column")
    group.add_argument("--date-order", choices=("day-first", "month-first"), help="for dates such as 03/04/2024")


def input_options(args: argparse.Namespace) -> InputOptions:
    return InputOptions(**{option.name: getattr(args, option.name) for option in fields(InputOptions)})


def add_logs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOG", help="CAN logs, speed tables or folders of them")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Refuses, before any long work, an output that cannot be written or that would replace another file in use."""
    taken = {Path(path).resolve() for path in inputs if path}
    for output in outputs:
        if output is None or output == STANDARD_STREAM:
            continue
        if output.is_dir() or not output.parent.is_dir():
            raise InputError(f"{output}: cannot write there; give a file name in a folder that exists")
        target = output.resolve()
        if target in taken or (taken.intersection(target.parents) and may_be_a_log(target)):
            raise InputError(f"{output}: this command already uses that file; write to another")
        taken.add(target)


def may_be_a_log(path: Path) -> bool:
    """Whether a file exists, and is neither a model nor a report nor a plot."""
    if not path.is_file() or path.suffix.lower() in (".html", ".png", ".svg", ".pdf"):
        return False
    with path.open("rb") as file:
        return not model_file.looks_like_a_model(file.read(100))
