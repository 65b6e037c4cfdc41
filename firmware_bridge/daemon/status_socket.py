"""How `tripcast status` asks a running daemon. An abstract socket needs no disk and goes with its process."""

import json
import os
import re
import socket
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_PREFIX = "tripcast-status-"
_TIMEOUT_S = 3


class StatusSocket:
    def __init__(self, state_dir: Path | None) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        # Containers that share the host's network may share a process id too.
        self._socket.bind(f"\0{_PREFIX}{os.getpid()}-{os.urandom(4).hex()}_{_folder_tag(state_dir)}")
        self._socket.listen()

    def answer(self, status: Callable[[], dict[str, Any]]) -> None:
        """Serves at most one caller, reads nothing from it and never waits."""
        with suppress(OSError), self._socket.accept()[0] as caller:
            caller.send(json.dumps(status()).encode(), socket.MSG_DONTWAIT)

    def close(self) -> None:
        self._socket.close()


def _folder_tag(state_dir: Path | None) -> str:
    """In the socket's name, so that asking one daemon waits for no other."""
    return f"{zlib.crc32(bytes(state_dir.resolve())):08x}" if state_dir else "none"


def running_daemons(state_dir: Path | None = None) -> Iterator[dict[str, Any]]:
    """Each one's status, or that of the one that uses this folder; only `pid` if it does not answer."""
    tag = _folder_tag(state_dir) if state_dir else ""
    sockets = Path("/proc/net/unix").read_text(errors="replace")
    for name, pid in sorted(set(re.findall(rf" @({_PREFIX}(\d+)-\w+{tag})$", sockets, re.MULTILINE))):
        with socket.socket(socket.AF_UNIX) as daemon:
            daemon.settimeout(_TIMEOUT_S)
            try:
                daemon.connect(f"\0{name}")
                with daemon.makefile() as answer:
                    status = json.load(answer)
            except (OSError, ValueError):
                status = {"pid": int(pid)}
        yield status
