"""How `tripcast status` asks a running daemon. An abstract socket needs no disk and goes with its process."""

import json
import os
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_PREFIX = "tripcast-status-"
_TIMEOUT_S = 3


class StatusSocket:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        # Containers that share the host's network may share a process id too.
        self._socket.bind(f"\0{_PREFIX}{os.getpid()}-{os.urandom(4).hex()}")
        self._socket.listen()

    def answer(self, status: Callable[[], dict[str, Any]]) -> None:
        """Serves at most one caller, reads nothing from it and never waits."""
        with suppress(OSError), self._socket.accept()[0] as caller:
            caller.send(json.dumps(status()).encode(), socket.MSG_DONTWAIT)

    def close(self) -> None:
        self._socket.close()


def running_daemons() -> Iterator[dict[str, Any]]:
    """Each one's status; only `pid` if it does not answer."""
    sockets = Path("/proc/net/unix").read_text(errors="replace")
    for name, pid in sorted(set(re.findall(rf" @({_PREFIX}(\d+)-\w+)$", sockets, re.MULTILINE))):
        with socket.socket(socket.AF_UNIX) as daemon:
            daemon.settimeout(_TIMEOUT_S)
            try:
                daemon.connect(f"\0{name}")
                with daemon.makefile() as answer:
                    status = json.load(answer)
            except (OSError, ValueError):
                status = {"pid": int(pid)}
        yield status
