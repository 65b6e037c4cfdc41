"""When the daemon writes to disk. A thread does the writing, as flash can take seconds and the beat must go on."""

import fcntl
import logging
import math
import os
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from firmware_bridge.daemon.logic import Tick
from firmware_bridge.daemon.plan import Plan
from firmware_bridge.daemon.recorder import Recorder
from firmware_bridge.daemon.saved_state import SavedState
from predictor.errors import InputError
from predictor.sampler import NO_SPEED

log = logging.getLogger(__name__)

SAVE_EVERY_S = 60
RECORD_EVERY_S = 30
_RECORDED_SILENCE_S = 120
_MOST_WAITING_S = 1800  # of ticks, kept in memory while the disk takes none
_STATE, _RECORDING = "the state", "the recording"  # as `faults` names them


class Storage:
    def __init__(self, plan: Plan, boot_id: str, now_s: float) -> None:
        self._logic = plan.logic
        self._locks = [
            _lock(folder) for folder in {path.resolve() for path in (plan.state_dir, plan.record_dir) if path}
        ]
        self._state = SavedState(plan.state_dir, boot_id) if plan.state_dir and plan.logic.tracker else None
        self._recorder = Recorder(plan.record_dir, plan.record_bytes, boot_id) if plan.record_dir else None
        self.faults: dict[str, str] = {}
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._waiting: deque[Tick] = deque(maxlen=_MOST_WAITING_S)
        self._unwritten: deque[Tick] = deque(maxlen=_MOST_WAITING_S)  # the thread's own
        self._silent_s = math.inf
        if self._state:
            self._state.resume(plan.logic, now_s)
        self._saved_s, self._recorded_s = plan.logic.second or -math.inf, now_s
        self._saved_in_trip = self._in_trip

    @property
    def _in_trip(self) -> bool:
        return bool(self._logic.tracker and self._logic.tracker.estimator.trip)

    def keep(self, tick: Tick, now_s: float) -> None:
        # A parked bus writes nothing: its state is still, and the start of a hole stands for all of it.
        self._silent_s = self._silent_s + 1 if (tick.samples.speed == NO_SPEED).all() else 0
        if self._recorder and self._silent_s <= _RECORDED_SILENCE_S:
            self._waiting.append(tick)
        if self._writing is None or self._writing.done():
            changed = self._in_trip or self._saved_in_trip or _STATE in self.faults
            save = changed and now_s - self._saved_s >= SAVE_EVERY_S
            self._submit(save, now_s - self._recorded_s >= RECORD_EVERY_S, now_s)

    def close(self, now_s: float) -> None:
        self._submit(self._logic.second is not None, True, now_s)
        self._writer.shutdown()
        for lock in filter(None, self._locks):
            os.close(lock)

    def _submit(self, save: bool, record: bool, now_s: float) -> None:
        if save and self._state:
            self._saved_s, self._saved_in_trip = now_s, self._in_trip
            self._writing = self._writer.submit(self._save, self._state, self._state.pack(self._logic))
        if record and self._recorder and (self._waiting or self._unwritten):
            self._recorded_s, ticks = now_s, list(self._waiting)
            self._waiting.clear()
            self._writing = self._writer.submit(self._record, self._recorder, ticks, time.time() - now_s)

    def _save(self, state: SavedState, data: bytes) -> None:
        with self._watched(_STATE):
            state.write(data)

    def _record(self, recorder: Recorder, ticks: list[Tick], boot_time_s: float) -> None:
        self._unwritten += ticks
        with self._watched(_RECORDING):
            recorder.write(list(self._unwritten), boot_time_s)
            self._unwritten.clear()

    @contextmanager
    def _watched(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # in a thread, it would otherwise pass unseen
            if what not in self.faults:
                log.error("cannot write %s (%s); the prediction goes on", what, error)
            self.faults = self.faults | {what: str(error)}
        else:
            if what in self.faults:
                self.faults = {other: fault for other, fault in self.faults.items() if other != what}
                log.info("%s is written again", what)


def _lock(folder: Path) -> int | None:
    with suppress(OSError):  # a disk that takes no folder is reported at the first write
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            os.close(descriptor)
            raise InputError(f"{folder}: another tripcast is using this folder; stop it, or give another") from error
        return descriptor
    return None
