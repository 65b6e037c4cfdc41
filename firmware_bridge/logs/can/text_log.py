"""A text log block by block, with as few of its lines examined as the speed allows."""

import math
from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np

from firmware_bridge.logs.can.frame_speeds import FrameSpeeds
from firmware_bridge.logs.can.frames import Batch
from firmware_bridge.logs.can.text_formats import TextFormat
from firmware_bridge.logs.can.text_frames import text_batch
from firmware_bridge.logs.clock import Clock
from firmware_bridge.logs.findings import Tally
from firmware_bridge.speed.source import SpeedDecoder
from predictor.arrays import Bools
from predictor.sampler import RANK_SHIFT, Readings

_LONGEST_DELTA_S = 1e8  # three years


def text_readings(
    blocks: Iterator[bytes],
    text_format: TextFormat,
    decoder: SpeedDecoder,
    speeds: FrameSpeeds,
    clock: Clock,
    tally: Tally,
) -> Iterator[Readings]:
    """Every line of the first block is examined. Later, only those that mention a wanted identifier.

    Most of those belong to groups that merely stand in for the best. While that has a speed in every second, a block is
    read without them, and read again if they turn out to be needed.
    """
    batch = partial(text_batch, text_format, decoder, tally)

    def read(stamped: Batch) -> Readings:
        return speeds.readings(stamped._replace(time_s=stamped.time_s + text_format.start_s))

    if text_format.delta:
        yield from map(read, _summed(map(batch, blocks), tally))
        return
    best_s, unbroken = -math.inf, False
    for index, text in enumerate(blocks):
        if unbroken:
            clock_before, tally_before = copy(clock), copy(tally)
            readings = read(batch(text, decoder.filters[:1]))
            if not (unbroken := _best_speaks(readings, best_s) and clock.offset_s == clock_before.offset_s):
                clock.__dict__, tally.__dict__ = clock_before.__dict__, tally_before.__dict__
        if not unbroken:
            readings = read(batch(text, decoder.filters if index else None))
            unbroken = len(decoder.filters) > 1 and _best_speaks(readings, best_s)
        best_s = readings.time_s.max(initial=best_s, where=_of_the_best(readings))
        yield readings


def _best_speaks(readings: Readings, since_s: float) -> bool:
    """In every second from its last reading before these, to the one after the last frame."""
    seconds = np.ceil(np.sort(np.append(readings.time_s[_of_the_best(readings)], since_s)))
    return bool((np.diff(seconds) <= 1).all() and seconds[-1] > readings.time_s.max(initial=since_s))


def _of_the_best(readings: Readings) -> Bools:
    valid: Bools = ~np.isnan(readings.speed_kmh) & (readings.sender >> RANK_SHIFT == 0)
    return valid


def _summed(batches: Iterator[Batch], tally: Tally) -> Iterator[Batch]:
    """For times that each count from the line before."""
    elapsed_us = 0
    for batch in batches:
        absurd = ~(np.abs(batch.time_s) < _LONGEST_DELTA_S)
        tally.skip("a timestamp out of place", int(np.count_nonzero(absurd)))
        times_us = np.rint(np.where(absurd, 0, batch.time_s) * 1e6).astype(np.int64).cumsum() + elapsed_us
        elapsed_us = int(times_us[-1]) if len(times_us) else elapsed_us
        yield batch._replace(time_s=times_us / 1e6)
