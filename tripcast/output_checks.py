"""Keeps an output from destroying anything."""

import io
import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from firmware_bridge.logs.listing import list_files
from predictor import model_file
from predictor.errors import InputError
from tripcast.terminal import STANDARD_STREAM, is_standard_output


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Refuses, before any long work, an output that cannot be written or that would replace another file in use."""
    written = [output for output in outputs if output]
    if not written:
        return
    if sum(map(is_standard_output, written)) > 1:
        raise InputError("two outputs cannot both go to standard output; give one of them a file")
    named = [Path(path) for path in inputs if path]
    folders = [path for path in named if path.is_dir()]
    taken = {_identity(path, sys.stdin) for path in named}
    in_folders = {_identity(path, sys.stdin): path for path in list_files(folders)} if folders else {}
    for output in written:
        if output != STANDARD_STREAM:
            _require_writable(output)
        identity = _identity(output, sys.stdout)
        # A folder of logs may hold the model or the report of an earlier run.
        replaces_a_log = identity in in_folders and may_be_a_log(in_folders[identity])
        if identity and (identity in taken or replaces_a_log):
            raise InputError(f"{output}: this command already uses that file; write to another")
        taken.add(identity)


def _require_writable(output: Path) -> None:
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: cannot write there; give a file name in a folder that exists")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise InputError(f"{output}: it is write-protected; write to another place, or change the permissions")


def _identity(path: Path, standard_stream: TextIO | None) -> tuple[int, int] | Path | None:
    """The same for every name of a file, even of one yet to be made. A device or a pipe has none."""
    try:
        status = os.fstat(standard_stream.fileno()) if path == STANDARD_STREAM and standard_stream else path.stat()
    except FileNotFoundError:
        return path.resolve()
    except io.UnsupportedOperation:  # a stream in memory
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def may_be_a_log(path: Path) -> bool:
    """Whether a file holds something, and is neither a model nor a report nor a plot."""
    if not path.is_file() or not path.stat().st_size or path.suffix.lower() in (".html", ".png", ".svg", ".pdf"):
        return False
    with path.open("rb") as file:
        return not model_file.looks_like_a_model(file.read(100))
