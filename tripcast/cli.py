"""The command line. Only the chosen command's module is imported, which keeps start-up short."""

import argparse
import errno
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from firmware_bridge.printable import printable
from predictor.errors import InputError
from tripcast import process

COMMANDS = {
    "demo": "run a synthetic shift through the whole pipeline",
    "train": "learn a model, with a map of each route, from logs",
    "inspect": "show a model",
    "replay": "show what would have been published for a log",
    "evaluate": "score a model on logs, beside baselines",
    "cycle": "build a representative driving cycle",
    "calibrate": "tune an energy manager on logs, and simulate the fuel that it saves",
    "run": "publish the class and the place live on a CAN bus",
    "status": "show what the running daemon is doing",
    "simulate": "play a drive as J1939 speed onto a bench bus, or into a file",
    "monitor": "decode the published frames live, and flag faults",
    "dbc": "print the definition of the published frames",
}
_EXTRAS = {
    "sklearn": "offline",
    "threadpoolctl": "offline",
    "matplotlib": "offline",
    "jinja2": "offline",
    "numba": "offline",
    "cma": "offline",
}
_EXIT_INTERRUPTED, _EXIT_CLOSED_PIPE = 130, 141  # as the shell reports SIGINT and SIGPIPE
_BAD_PATH = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version  # as slow to load as all the rest of --help

        print("tripcast", version("tripcast"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    process.set_up()
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        gc.freeze()  # spares a last collection of everything at exit
    except InputError as error:
        return _fail(str(error), 2)
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        return _fail(f"this needs the {extra} extra; in tripcast's source folder, run: pip install '.[{extra}]'", 2)
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains
        return _EXIT_CLOSED_PIPE
    except PermissionError as error:
        return _fail(f"{error.filename}: {error.strerror}; check its owner and its mode", 2)
    except OSError as error:
        if error.errno in _BAD_PATH:
            return _fail(f"{error.filename}: {error.strerror}; check the path", 2)
        return _fail(str(error), 1)
    return status


def _dispatch(argv: list[str]) -> int:
    parser = _Parser(
        prog="tripcast",
        description="Tells a hybrid bus's energy manager its place, its kind of trip, and what charge to aim for.",
        epilog="example: tripcast demo",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the installed version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if argv[:1] == [name]:
            module = importlib.import_module(f"tripcast.commands.{name}")
            command.description, command.epilog = module.__doc__, f"example:\n  {module.EXAMPLE}"
            module.add_arguments(command)
            command.set_defaults(execute=module.execute)
    args = parser.parse_args(argv or ["--help"])
    return args.execute(args) or 0


def _fail(message: str, status: int) -> int:
    print("tripcast:", *map(printable, message.splitlines()), file=sys.stderr)
    return status
