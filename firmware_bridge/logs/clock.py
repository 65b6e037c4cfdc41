"""Makes a log's clock run forward."""

import math

import numpy as np

from firmware_bridge.logs.findings import Tally
from predictor.arrays import Floats, Ints
from predictor.sampler import Readings

JITTER_S = 1.0  # a stamp that is no further back than this is merely out of order
_LATEST_S = 1e11
_MOST_HELD = 10_000


class Clock:
    def __init__(self, tally: Tally, period_s: int = 0) -> None:
        """A clock with a period starts again from zero after it, as a time of day does."""
        self._tally, self.period_s = tally, period_s
        self.offset_s = 0.0  # what splicing has added
        self.steps_back = 0
        self._wraps_s = 0.0
        self._previous_s = self._released_s = -math.inf
        self._held = Readings.from_rows([])

    def splice(self, time_s: Floats) -> tuple[Ints, Floats]:
        """Which stamps are sound, and their times with every step back taken out.

        The offset is whole seconds, so samples still fall on the log's own whole seconds.
        """
        (sound,) = (np.abs(time_s) < _LATEST_S).nonzero()
        times = np.concatenate(([self._previous_s], time_s[sound].round(6)))
        steps = np.diff(times)
        if (back := steps < -JITTER_S).any():
            # A single stamp far from neighbours that agree with each other is corrupt; it is no step of the clock.
            stray = np.append((back[:-1] | back[1:]) & ((steps[:-1] < 0) != (steps[1:] < 0)), False)
            stray[:-1] &= np.abs(steps[:-1] + steps[1:]) < np.minimum(np.abs(steps[:-1]), np.abs(steps[1:])) / 2
            sound, times = sound[~stray], np.delete(times, stray.nonzero()[0] + 1)
            steps = np.diff(times)
        self._tally.skip("a timestamp out of place", len(time_s) - len(sound))
        self._previous_s, times = times[-1], times[1:] + (self.offset_s + self._wraps_s)
        wrapped = (steps < -self.period_s / 2) & bool(self.period_s)
        if (back := (steps < -JITTER_S) | wrapped).any():
            added = np.zeros(len(times))
            added[back] = np.where(wrapped[back], self.period_s, np.floor(-steps[back]) + 1)
            times += added.cumsum()
            self._wraps_s += added[wrapped].sum()
            self.offset_s += added[~wrapped].sum()
            self.steps_back += int(np.count_nonzero(back & ~wrapped))
        return sound, times

    def in_order(self, readings: Readings, last: bool = False) -> Readings:
        """Sorts readings, holding back those that a later one may still precede."""
        waiting = Readings(*map(np.concatenate, zip(self._held, readings, strict=True)))  # type: ignore[arg-type]
        time_s = np.maximum(waiting.time_s, self._released_s, out=waiting.time_s)
        if (time_s[1:] < time_s[:-1]).any():
            waiting = waiting.take(time_s.argsort(kind="stable"))
        end = len(time_s)
        if end and not last:
            # A clock that stands still must not fill the memory.
            end = max(int(waiting.time_s.searchsorted(waiting.time_s[-1] - JITTER_S)), end - _MOST_HELD)
        self._held = waiting.take(slice(end, None))
        self._released_s = waiting.time_s[end - 1] if end else self._released_s
        return waiting.take(slice(end))
