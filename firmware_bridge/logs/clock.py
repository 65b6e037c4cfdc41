"""Makes a log's clock run forward: strays are dropped, steps back are spliced out, and jitter is sorted."""

import math
from collections.abc import Iterator

import numpy as np

from firmware_bridge.logs.entries import NO_ENTRIES, Entries
from firmware_bridge.logs.findings import Tally, Unusable
from firmware_bridge.logs.strays import JITTER_S, LONGEST_RUN, leading_strays, strays
from predictor.arrays import Bools, Floats

LATEST_S = 1e11
DECIMALS = 6  # of a second; beyond them is the noise of adding a start to an offset
_FEWEST_AT_ONCE = 4000  # entries; every later stage has a cost for each block
_MOST_HELD = 10_000
_FEWEST_STAMPS_TO_JUDGE = 20
_MOST_EQUAL_STAMPS = 5000  # no logger writes more in a second


class Clock:
    def __init__(self, tally: Tally, period_s: int = 0) -> None:
        """A clock with a period starts again from zero after it, as a time of day does."""
        self._tally, self._period_s = tally, period_s
        self.spliced_s = 0.0  # what splicing has added
        self._wraps_s = 0.0
        self._steps_back = 0
        self._previous_s = -math.inf

    def forward(self, blocks: Iterator[Entries]) -> Iterator[Entries]:
        """Takes entries as they were logged, and gives them in order of time, in blocks that are not empty."""
        for entries in _in_order(map(self._spliced, self._without_strays(blocks))):
            if entries.size:
                yield entries
        if self._steps_back:
            times = f"{self._steps_back:,} times" if self._steps_back > 1 else "once"
            self._tally.remark(f"its clock steps back {times}, and {self.spliced_s:,.0f} s were spliced out")

    def _without_strays(self, blocks: Iterator[Entries]) -> Iterator[Entries]:
        """The last entries wait for the next block, which may show them to be strays."""
        waiting, at_start = NO_ENTRIES, True
        for block in blocks:
            waiting = Entries.joined([waiting, self._only(block, np.abs(block.time_s) < LATEST_S)])
            if waiting.size >= _FEWEST_AT_ONCE:
                sound = self._sound(waiting, at_start, at_end=False)
                yield sound.take(slice(-LONGEST_RUN - 1))
                waiting, at_start = sound.take(slice(-LONGEST_RUN - 1, None)), False
        yield self._sound(waiting, at_start, at_end=True)

    def _sound(self, entries: Entries, at_start: bool, at_end: bool) -> Entries:
        entries = self._only(entries, ~strays(entries.time_s))
        steps_s, kept = np.diff(entries.time_s), np.ones(entries.size, np.bool_)
        if at_start:
            kept[: leading_strays(steps_s, self._period_s)] = False
        if at_end:
            kept[entries.size - leading_strays(steps_s[::-1], self._period_s) :] = False
        return self._only(entries, kept)

    def _only(self, entries: Entries, kept: Bools) -> Entries:
        self._tally.skip("a timestamp out of place", int(np.count_nonzero(~kept)))
        return entries.where(kept)

    def _spliced(self, entries: Entries) -> Entries:
        """Only whole seconds are added, so samples still fall on the log's own whole seconds."""
        if not entries.size:
            return entries
        stamps_s = entries.time_s.round(DECIMALS)
        steps_s = np.diff(stamps_s, prepend=self._previous_s)
        self._previous_s = stamps_s[-1]
        time_s = stamps_s + (self.spliced_s + self._wraps_s)
        back = steps_back(steps_s, self._period_s)
        if back.any():
            wraps = back & (steps_s < -self._period_s / 2) & (self._period_s > 0)
            splices = back & ~wraps
            added_s = np.select([wraps, splices], [self._period_s, np.floor(-steps_s) + 1])
            time_s += added_s.cumsum()
            self._wraps_s += added_s[wraps].sum()
            self.spliced_s += added_s[splices].sum()
            self._steps_back += int(np.count_nonzero(splices))
        return entries._replace(time_s=time_s)


def steps_back(steps_s: Floats, period_s: int) -> Bools:
    """Which steps are more than jitter. A clock that wraps every second has less room for that."""
    return steps_s < -min(JITTER_S, period_s / 2 or JITTER_S)


def require_running(stamps_s: Floats, tally: Tally, is_first_block: bool) -> None:
    """Under a clock that stands still, or goes round within a second, a whole drive would pass for one moment."""
    within_a_second = is_first_block and len(stamps_s) >= _FEWEST_STAMPS_TO_JUDGE and np.ptp(stamps_s) < 1
    if within_a_second and np.diff(stamps_s).min() <= -np.ptp(stamps_s) / 2:
        raise Unusable("its timestamps do not advance; set the logger's clock, or export the times with seconds")
    if (stamps_s[_MOST_EQUAL_STAMPS:] == stamps_s[:-_MOST_EQUAL_STAMPS]).any():
        tally.remark("its clock stands still for a while, and what was logged meanwhile is lost")


def _in_order(blocks: Iterator[Entries]) -> Iterator[Entries]:
    """Sorts entries, holding back those that a later one may still precede."""
    waiting, released_s = NO_ENTRIES, -math.inf
    for block in blocks:
        if not block.size:
            continue
        waiting = Entries.joined([waiting, block._replace(time_s=np.maximum(block.time_s, released_s))])
        if (waiting.time_s[1:] < waiting.time_s[:-1]).any():
            waiting = waiting.take(waiting.time_s.argsort(kind="stable"))
        settled = int(waiting.time_s.searchsorted(waiting.time_s[-1] - JITTER_S))
        end = max(settled, waiting.size - _MOST_HELD)  # a clock that stands still must not fill the memory
        if end >= _FEWEST_AT_ONCE / 2:
            released_s = waiting.time_s[end - 1]
            yield waiting.take(slice(end))
            waiting = waiting.take(slice(end, None))
    yield waiting
