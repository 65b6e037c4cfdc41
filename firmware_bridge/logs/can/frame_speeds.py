"""From a log's frames to readings: each sender's newest valid speed in each second."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from firmware_bridge.links.filters import passes
from firmware_bridge.logs.can.frames import Batch, Frame
from firmware_bridge.logs.clock import Clock
from firmware_bridge.logs.findings import Tally
from firmware_bridge.output.published_frame import Identifier
from firmware_bridge.speed.source import SpeedDecoder
from predictor.arrays import Floats, Ints
from predictor.errors import InputError
from predictor.sampler import RANK_SHIFT, Readings

_MOST_CHANNELS = 64
_DISAGREE_KMH = 10


class FrameSpeeds:
    def __init__(self, decoder: SpeedDecoder, channel: str | None, max_kmh: float, clock: Clock, tally: Tally) -> None:
        self._decoder, self._only, self._max_kmh, self._clock, self._tally = decoder, channel, max_kmh, clock, tally
        self._filters = decoder.filters
        self._channels: dict[str, int] = {}
        self._senders: set[int] = set()
        self._invalid: set[int] = set()
        self._census: Counter[tuple[str, int]] = Counter()  # of the log's first frames

    def readings(self, batch: Batch) -> Readings:
        sound, time_s = self._clock.splice(batch.time_s)
        if not len(sound):
            return Readings.from_rows([])
        rows = [(time_s.min(), math.nan, 0), (time_s.max(), math.nan, 0)]
        by_sender: dict[int, dict[int, float]] = {}
        for rank, own in self._wanted_kinds(batch, sound, time_s):
            second = np.ceil(time_s[own]).astype(np.int64)
            better = {s for sender, seconds in by_sender.items() if sender >> RANK_SHIFT < rank for s in seconds}
            # While a better sender speaks in this second and the next, a reading can never be chosen.
            covered = {s for s in better if s + 1 in better}
            for place, speed_kmh, sender in self._newest(batch, sound[own], second, covered):
                rows.append((time_s[own[place]], speed_kmh, sender))
                by_sender.setdefault(sender, {})[int(second[place])] = speed_kmh
        self._senders.update(by_sender)
        self._require_agreement(by_sender)
        return Readings.from_rows(rows)

    def sources(self) -> dict[int, str]:
        """A description of each sender that had a valid speed."""
        names = {number: f" on channel {name}" * (len(self._channels) > 1) for name, number in self._channels.items()}
        return {sender: self._decoder.describe(sender) + names[sender & 0xFF] for sender in self._senders}

    def why_no_speed(self) -> str:
        if self._invalid:
            senders = "; ".join(self._decoder.describe(sender) for sender in sorted(self._invalid)[:4])
            return (
                f"no valid speed: {senders} only ever holds an error, 'not available' or a value out of range; "
                "record while driving, or name another signal with --dbc FILE --signal NAME"
            )
        if not self._census:
            return "it holds no sound CAN frames"
        channels = sorted({channel for channel, _ in self._census})
        if self._only not in (None, *channels):
            return f"no speed on channel {self._only}; for --log-channel there is {', '.join(channels)}"
        identifiers = list(dict.fromkeys(f"0x{Identifier(value)}" for (_, value), _ in self._census.most_common()))
        shown = identifiers[:8] + ["..."] * (len(identifiers) > 8)
        return (
            f"no speed: there is no whole frame of {self._decoder}. It begins with {len(identifiers)} "
            f"identifier{'s' * (len(identifiers) > 1)}: {', '.join(shown)}; "
            "name the one with the speed by --dbc FILE --signal NAME"
        )

    def _wanted_kinds(self, batch: Batch, sound: Ints, time_s: Floats) -> list[tuple[int, Ints]]:
        """For each channel and identifier that carries speed, best first: its rank, and its places in order of time."""
        kinds, counting, wanted = batch.kind[sound], not self._census, []
        order = kinds.argsort(kind="stable") if (time_s[1:] >= time_s[:-1]).all() else np.lexsort((time_s, kinds))
        for start, stop in pairwise([0, *(np.diff(kinds[order]).nonzero()[0] + 1).tolist(), len(order)]):
            own = order[start:stop]
            if kinds[own[0]] < 0 or not (frame := next(filter(None, map(batch.frame, sound[own])), None)):
                continue
            if counting:
                self._census[frame.channel, frame.identifier] += len(own)
            if self._only in (None, frame.channel) and passes(self._filters, frame.identifier, frame.extended):
                _, sender = self._decoder.decode(frame.identifier, frame.extended, frame.data) or (0, 0)
                wanted.append((sender >> RANK_SHIFT, own))
        return sorted(wanted, key=lambda kind: kind[0])

    def _newest(self, batch: Batch, indices: Ints, second: Ints, covered: set[int]) -> Iterator[tuple[int, float, int]]:
        """(place in `indices`, km/h, sender) for each second, among frames of one kind in order of time."""
        starts = [0, *((second[1:] != second[:-1]).nonzero()[0] + 1).tolist()]
        content = batch.content[indices].tolist()
        decoded: dict[float, tuple[float, int] | None] = {}  # "not available" comes again and again
        for (start, stop), each in zip(pairwise([*starts, len(second)]), second[starts].tolist(), strict=True):
            for place in () if each in covered else range(stop - 1, start - 1, -1):
                if content[place] not in decoded and (frame := batch.frame(indices[place])):
                    decoded[content[place]] = self._decode(frame)
                if reading := decoded.get(content[place]):
                    yield place, *reading
                    break

    def _decode(self, frame: Frame) -> tuple[float, int] | None:
        if len(frame.data) < self._decoder.frame_bytes:
            self._tally.skip(f"a speed frame with {len(frame.data)} of {self._decoder.frame_bytes} bytes")
        elif reading := self._decoder.decode(frame.identifier, frame.extended, frame.data):
            speed_kmh, sender = reading
            if abs(speed_kmh) <= self._max_kmh:
                return speed_kmh, sender | self._channel_number(frame.channel)
            self._invalid.add(sender)
        return None

    def _channel_number(self, name: str) -> int:
        """Its own number where it has one, so that a logger's files agree."""
        if name not in self._channels:
            if len(self._channels) == _MOST_CHANNELS:
                raise InputError(f"it has speed on over {_MOST_CHANNELS} channels; choose one with --log-channel")
            own = int(re.sub(r"\D", "", name)[-2:] or 0)
            self._channels[name] = next(number for number in range(own, 256) if number not in self._channels.values())
        return self._channels[name]

    def _require_agreement(self, by_sender: dict[int, dict[int, float]]) -> None:
        """On another bus the same identifier may mean something else."""
        for (one, ours), (other, theirs) in combinations(by_sender.items() if len(self._channels) > 1 else (), 2):
            if one >> 8 == other >> 8:
                off = [abs(ours[second] - theirs[second]) > _DISAGREE_KMH for second in ours.keys() & theirs.keys()]
                if sum(off) > max(2, len(off) / 3):
                    names = sorted(
                        name for name, number in self._channels.items() if number in (one & 0xFF, other & 0xFF)
                    )
                    raise InputError(
                        f"{self._decoder.describe(one)} differs between channels {' and '.join(names)}; "
                        "choose one with --log-channel"
                    )
