"""How the process is set up for a command: its libraries, its signals and its messages."""

import gc
import io
import logging
import os
import signal
import sys
from typing import NoReturn

from firmware_bridge.printable import printable

EXIT_BY_SIGNAL = 128  # plus its number, as the shell reports it


def set_up() -> None:
    # Our matrices are tiny: a pool of BLAS threads only costs start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports and logs make many objects that stay, and hardly any cycles
    sys.meta_path.insert(0, _NoMf4InPythonCan())
    signal.signal(signal.SIGTERM, _unwind)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may lack a letter of a file's name
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter("tripcast: %(message)s"))
    logging.basicConfig(handlers=[handler])
    for library in ("can", "cantools", "asammdf"):  # they log what they also raise
        logging.getLogger(library).setLevel(logging.CRITICAL)


def _unwind(number: int, _frame: object) -> NoReturn:
    """As an exception, a signal ends workers and removes drafts on its way out."""
    raise SystemExit(EXIT_BY_SIGNAL + number)


class _PrintableFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


class _NoMf4InPythonCan:
    """Wherever asammdf is installed, python-can loads it and pandas: 60 MB for an MF4 reader that we never use.

    This declines that one optional import. Any other import of asammdf goes through.
    """

    def find_spec(self, name: str, *_: object) -> None:
        importer = sys.modules.get("can.io.mf4")
        if name == "asammdf" and importer and not hasattr(importer, "MF4Reader"):
            raise ModuleNotFoundError("python-can is loaded without MF4", name=name)
