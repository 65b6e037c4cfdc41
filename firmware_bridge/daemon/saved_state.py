"""The tracker's state on disk. A restart goes on with the trip under way, and a reboot keeps the recent figures."""

import logging
import re
import zlib
from contextlib import suppress
from pathlib import Path

import msgpack

from firmware_bridge.atomic_file import atomic_file
from firmware_bridge.daemon.logic import Logic
from predictor.formats import state_v1

log = logging.getLogger(__name__)

FORMAT, VERSION = "tripcast-state", 2
_MOST_BYTES = 1 << 22


class _Unusable(Exception):
    pass


class SavedState:
    def __init__(self, folder: Path, boot_id: str) -> None:
        self._path, self._boot_id = folder / "state.msgpack", boot_id

    def pack(self, logic: Logic) -> bytes:
        assert logic.tracker
        content = msgpack.packb(
            {
                "boot_id": self._boot_id,
                "identity": logic.tracker.identity,
                "second": logic.second,
                "tracker": logic.tracker.save(),
            }
        )
        return bytes(msgpack.packb([FORMAT, VERSION, zlib.crc32(content), content]))

    def write(self, data: bytes) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(self._path) as file:
            file.write(data)

    def resume(self, logic: Logic, now_s: float) -> None:
        """Anything that cannot be used is set aside, and a new shift begins."""
        with suppress(OSError):
            self._remove_drafts()
        try:
            with self._path.open("rb") as file:
                self._resume(file.read(_MOST_BYTES), logic, now_s)
        except (FileNotFoundError, NotADirectoryError):
            return
        except Exception as error:
            reason = error if isinstance(error, _Unusable) else "it is damaged or not a state file"
            log.warning("%s is set aside, as %s; a new shift begins", self._path, reason)
            with suppress(OSError):
                self._path.replace(self._path.with_suffix(".set-aside"))

    def _remove_drafts(self) -> None:
        """Those that a crash during a save has left. Files with names like theirs may be the user's."""
        draft_name = re.compile(rf"\.{re.escape(self._path.name)}\.[0-9]+\.tmp")
        for path in self._path.parent.iterdir():
            if draft_name.fullmatch(path.name):
                path.unlink()

    def _resume(self, data: bytes, logic: Logic, now_s: float) -> None:
        name, version, checksum, content = msgpack.unpackb(data)
        if name != FORMAT or zlib.crc32(content) != checksum:
            raise ValueError
        if version not in range(1, VERSION + 1):
            raise _Unusable(f"it has format {version} and this tripcast reads up to {VERSION}")
        saved = msgpack.unpackb(content)
        if version == 1:
            saved = state_v1.to_version_2(saved)
        if logic.tracker is None or saved["identity"] != logic.tracker.identity:
            raise _Unusable("it belongs to another model or method")
        if saved["boot_id"] == self._boot_id and saved["second"] <= now_s:
            logic.resume(saved["second"], saved["tracker"])
            log.info("resumed the shift as it was %.0f s ago", now_s - saved["second"])
        else:
            logic.tracker.resume_after_reboot(saved["tracker"])
            hint = ", with the place from before the reboot as a hint" if logic.tracker.model.route_map else ""
            log.info("a new shift begins%s", hint)
