"""The files that paths stand for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from predictor.errors import InputError

MOST_FILES = 200_000
_NEVER_LOGS = ("lost+found", "System Volume Information")  # a disk's own folders, which only its owner may read


def list_files(paths: Sequence[Path]) -> list[Path]:
    """Each once, however many links lead to it."""
    if not paths:
        raise InputError("no logs were given")
    files: dict[str, Path] = {}
    for path in paths:
        empty = True
        for file in _files_in(path, set()) if path.is_dir() else [path]:
            files[os.path.realpath(file)] = file
            empty = False
            if len(files) > MOST_FILES:
                raise InputError(f"{path}: over {MOST_FILES:,} files; give the folders of one route")
        if empty:
            raise InputError(f"{path}: the folder holds no files")
    return list(files.values())


def _files_in(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Links are followed, and what is hidden is passed over. What cannot be reached may be half the logs: an error."""
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in _NEVER_LOGS:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in visited:
            yield from _files_in(path, visited)
        elif path.is_symlink() and not path.exists():
            raise InputError(f"{path}: this link to {path.readlink()} leads nowhere; mend it or remove it")
