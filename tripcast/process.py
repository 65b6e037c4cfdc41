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
_OPTIONAL_IN_PYTHON_CAN = ("asammdf", "ssl", "_hashlib")


def set_up() -> None:
    # Our matrices are tiny: a pool of BLAS threads only costs start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports and logs make many objects that stay, and hardly any cycles
    sys.meta_path.insert(0, _LeanPythonCan())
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


class _LeanPythonCan:
    """Importing python-can loads parts that it can do without, and that we never use through it.

    Wherever asammdf is installed, that and pandas take 60 MB. OpenSSL, by way of asyncio and hashlib, takes another 5.
    These are declined only while python-can is being imported. Any other import of them goes through.
    """

    def find_spec(self, name: str, *_: object) -> None:
        python_can = sys.modules.get("can")
        if name in _OPTIONAL_IN_PYTHON_CAN and python_can and not hasattr(python_can, "ThreadSafeBus"):
            raise ModuleNotFoundError(f"python-can is loaded without {name}", name=name)
