"""Writing a file so that a crash or an error leaves the old one whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_OPEN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/*", "/proc/*/fd/*")


def atomic_file(path: Path) -> AbstractContextManager[BinaryIO]:
    """A device, a pipe or a stream that the shell has opened is written to, and not replaced."""
    try:
        old = path.stat()
    except FileNotFoundError:
        return _replacing(path, None)
    if not stat.S_ISREG(old.st_mode) or any(map(path.absolute().match, _OPEN_STREAMS)):
        return path.open("ab")
    return _replacing(path, old)


@contextmanager
def _replacing(path: Path, old: os.stat_result | None) -> Iterator[BinaryIO]:
    target = path.resolve()
    draft = target.with_name(f".{target.name[:50]}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            if old and os.name == "posix":
                _copy_access(old, file)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()


def _copy_access(old: os.stat_result, file: BinaryIO) -> None:
    """As far as it is allowed: only root may give a file away, and FAT has neither modes nor owners."""
    with suppress(PermissionError):
        os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
        os.fchown(file.fileno(), -1, old.st_gid)
        os.fchown(file.fileno(), old.st_uid, -1)
