"""A text log block by block."""

from collections.abc import Iterator

import numpy as np

from firmware_bridge.logs.can.frames import Batch
from firmware_bridge.logs.can.text_formats import TextFormat
from firmware_bridge.logs.can.text_frames import Block, needles_of
from firmware_bridge.logs.findings import Tally
from firmware_bridge.logs.request import Request

_LONGEST_DELTA_S = 1e8  # three years


def text_batches(blocks: Iterator[bytes], text_format: TextFormat, request: Request, tally: Tally) -> Iterator[Batch]:
    """Every line of the first block is examined. Later, only those that mention a wanted identifier.

    Where each time counts from the line before, no line can be passed over.
    """
    needles = None if text_format.delta else needles_of(request.filters, text_format)
    batches = (
        Block(text, text_format, needles if index else None, request.decoder, tally).batch()
        for index, text in enumerate(blocks)
    )
    for batch in _summed(batches, tally) if text_format.delta else batches:
        yield batch._replace(time_s=batch.time_s + text_format.start_s)


def _summed(batches: Iterator[Batch], tally: Tally) -> Iterator[Batch]:
    elapsed_us = 0
    for batch in batches:
        sound = np.abs(batch.time_s) < _LONGEST_DELTA_S
        tally.skip("a timestamp out of place", int(np.count_nonzero(~sound)))
        deltas_us = np.rint(np.where(sound, batch.time_s, 0) * 1e6).astype(np.int64)
        yield batch._replace(time_s=(elapsed_us + deltas_us.cumsum()) / 1e6)
        elapsed_us += int(deltas_us.sum())
