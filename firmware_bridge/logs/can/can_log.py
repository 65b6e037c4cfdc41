"""From a log's frames to entries: each sender's newest valid speed in each second, and likewise the power.

Which sender is believed is for the sampler to say, so all of them are read.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from firmware_bridge.links.filters import passes
from firmware_bridge.links.identifier import Identifier
from firmware_bridge.logs import clock
from firmware_bridge.logs.can.channels import Channels
from firmware_bridge.logs.can.frames import Batch, Frame
from firmware_bridge.logs.entries import Entries
from firmware_bridge.logs.findings import Tally
from firmware_bridge.logs.request import Request
from firmware_bridge.logs.strays import JITTER_S
from firmware_bridge.speed.source import SpeedDecoder
from predictor.arrays import Bools, Floats, Ints
from predictor.sampler import ends_of_seconds

_IDENTIFIERS_SHOWN = 8


class CanLog:
    def __init__(self, batches: Iterator[Batch], request: Request, tally: Tally, period_s: int = 0) -> None:
        self._batches, self._request, self._tally, self.period_s = batches, request, tally, period_s
        self._channels = Channels(request.decoder)
        self._speed = _Signal(request.decoder, request.thresholds.allows, tally)
        self._power = _Signal(request.power_decoder, math.isfinite, tally) if request.power_decoder else None
        self._senders: set[int] = set()
        self._census: Counter[tuple[str, int]] = Counter()  # of the log's first frames, by channel and identifier

    def entries(self) -> Iterator[Entries]:
        """In the log's order, and as stamped."""
        for index, batch in enumerate(self._batches):
            if len(batch.time_s):
                # A clock that has only milliseconds goes round within a second by design.
                clock.require_running(batch.time_s, self._tally, index == 0 and self.period_s != 1)
                yield self._entries(batch)

    def sources(self) -> dict[int, str]:
        """A description of each sender that had a valid speed."""
        return {sender: self._channels.describe(sender) for sender in self._senders}

    def why_no_speed(self) -> str:
        decoder, only = self._request.decoder, self._request.options.log_channel
        if self._speed.invalid:
            senders = "; ".join(decoder.describe(sender) for sender in sorted(self._speed.invalid)[:4])
            return (
                f"no valid speed: {senders} only ever holds an error, 'not available' or a value out of range; "
                "record while driving, or name another signal with --dbc FILE --signal NAME"
            )
        if not self._census:
            return "it holds no sound CAN frames"
        channels = sorted({channel for channel, _ in self._census})
        if only not in (None, *channels):
            return f"no speed on channel {only}; for --log-channel there is {', '.join(channels)}"
        identifiers = list(dict.fromkeys(f"0x{Identifier(value)}" for (_, value), _ in self._census.most_common()))
        count = f"{len(identifiers)} identifiers" if len(identifiers) > 1 else "1 identifier"
        if len(identifiers) > _IDENTIFIERS_SHOWN:
            identifiers[_IDENTIFIERS_SHOWN:] = ["..."]
        return (
            f"no speed: there is no whole frame of {decoder}. It begins with {count}: {', '.join(identifiers)}; "
            "name the one with the speed by --dbc FILE --signal NAME"
        )

    def _entries(self, batch: Batch) -> Entries:
        entries = Entries.blank(batch.time_s)
        stamps_s = batch.time_s.clip(-clock.LATEST_S, clock.LATEST_S).round(clock.DECIMALS)
        steps_s = np.diff(stamps_s, prepend=stamps_s[0])
        back = clock.steps_back(steps_s, self.period_s)
        # A second that comes again after a step back is another second.
        rising_s = stamps_s + np.where(back, np.ceil(-steps_s) + 1, 0).cumsum() if back.any() else stamps_s
        for frame, rows in self._kinds(batch, rising_s):
            for signal, column in ((self._power, entries.power_kw), (self._speed, entries.speed_kmh)):
                if signal and signal.is_in(frame) and (newest := signal.newest(batch, rows, rising_s[rows])):
                    found, values, senders = map(list, zip(*newest, strict=True))
                    column[found] = values
                    entries.sender[found] = self._channels.on_channel(senders[0], frame.channel)
        has_speed = ~np.isnan(entries.speed_kmh)
        self._senders.update(entries.sender[has_speed].tolist())
        self._channels.require_agreement(entries.where(has_speed))
        leaps = back | (steps_s > JITTER_S)
        return entries.where(has_speed | ~np.isnan(entries.power_kw) | _landmarks(stamps_s, leaps))

    def _kinds(self, batch: Batch, time_s: Floats) -> Iterator[tuple[Frame, Ints]]:
        """For each channel and identifier: one of its frames, and its rows in order of time."""
        is_first_batch, only = not self._census, self._request.options.log_channel
        in_order = (time_s[1:] >= time_s[:-1]).all()
        order = batch.kind.argsort(kind="stable") if in_order else np.lexsort((time_s, batch.kind))
        for rows in np.split(order, np.flatnonzero(np.diff(batch.kind[order])) + 1):
            is_event = batch.kind[rows[0]] < 0
            if is_event or not (frame := next(filter(None, map(batch.frame, rows)), None)):
                continue
            if is_first_batch:
                self._census[frame.channel, frame.identifier] += len(rows)
            if only in (None, frame.channel):
                yield frame, rows


class _Signal:
    """Speed or power. Decoding is slow, so it goes back from each second's end only as far as a valid value."""

    def __init__(self, decoder: SpeedDecoder, is_valid: Callable[[float], bool], tally: Tally) -> None:
        self._decoder, self._filters, self._is_valid, self._tally = decoder, decoder.filters, is_valid, tally
        self.invalid: set[int] = set()  # senders of a value that was not valid

    def is_in(self, frame: Frame) -> bool:
        return passes(self._filters, frame.identifier, frame.extended)

    def newest(self, batch: Batch, rows: Ints, time_s: Floats) -> list[tuple[int, float, int]]:
        """(row, value, sender) for each second, among frames of one kind in order of time."""
        found, contents = [], batch.content[rows].tolist()
        decoded: dict[float, tuple[float, int] | None] = {}  # "not available" comes again and again
        for previous_end, end in pairwise([-1, *ends_of_seconds(time_s).tolist()]):
            for place in range(end, previous_end, -1):
                content = contents[place]
                if content not in decoded and (frame := batch.frame(rows.item(place))):
                    decoded[content] = self._decode(frame)
                if reading := decoded.get(content):
                    found.append((rows.item(place), *reading))
                    break
        return found

    def _decode(self, frame: Frame) -> tuple[float, int] | None:
        if len(frame.data) < self._decoder.frame_bytes:
            self._tally.skip(f"a frame with {len(frame.data)} of {self._decoder.frame_bytes} bytes")
        elif reading := self._decoder.decode(frame.identifier, frame.extended, frame.data):
            value, sender = reading
            if self._is_valid(value):
                return reading
            self.invalid.add(sender)
        return None


def _landmarks(stamps_s: Floats, leaps: Bools) -> Bools:
    """The frames by which the clock is judged: both sides of each leap, and the first and last few."""
    marked = leaps.copy()
    marked[:-1] |= leaps[1:]
    marked[:3] = marked[-3:] = marked[[stamps_s.argmin(), stamps_s.argmax()]] = True
    return marked
