"""A log's channels. Each is another bus, so the same identifier on two of them counts as two senders."""

import re
from itertools import combinations

import numpy as np

from firmware_bridge.logs.entries import Entries
from firmware_bridge.speed.source import SpeedDecoder
from predictor.errors import InputError
from predictor.senders import Sender

_MOST_CHANNELS = 64
_DISAGREE_KMH = 10


class Channels:
    def __init__(self, decoder: SpeedDecoder) -> None:
        self._decoder = decoder
        self._numbers: dict[str, int] = {}

    def on_channel(self, sender: int, name: str) -> int:
        """A channel keeps its own number where it has one, so that a logger's files agree."""
        if name not in self._numbers:
            if len(self._numbers) == _MOST_CHANNELS:
                raise InputError(f"it has speed on over {_MOST_CHANNELS} channels; choose one with --log-channel")
            own = int(re.sub(r"\D", "", name)[-2:] or 0)
            self._numbers[name] = next(number for number in range(own, 256) if number not in self._numbers.values())
        return Sender.unpack(sender)._replace(channel=self._numbers[name]).pack()

    def describe(self, sender: int) -> str:
        description = self._decoder.describe(sender)
        return f"{description} on channel {self._name(sender)}" if len(self._numbers) > 1 else description

    def require_agreement(self, speeds: Entries) -> None:
        """On another bus the same identifier may mean something else."""
        if len(self._numbers) < 2:
            return
        for one, other in combinations(sorted(set(speeds.sender.tolist())), 2):
            twins = Sender.unpack(one)._replace(channel=0) == Sender.unpack(other)._replace(channel=0)
            if twins and _disagree(speeds.where(speeds.sender == one), speeds.where(speeds.sender == other)):
                raise InputError(
                    f"{self._decoder.describe(one)} differs between channels {self._name(one)} and "
                    f"{self._name(other)}; choose one with --log-channel"
                )

    def _name(self, sender: int) -> str:
        return next(name for name, number in self._numbers.items() if number == Sender.unpack(sender).channel)


def _disagree(ours: Entries, theirs: Entries) -> bool:
    shared, our_rows, their_rows = np.intersect1d(np.ceil(ours.time_s), np.ceil(theirs.time_s), return_indices=True)
    apart = np.abs(ours.speed_kmh[our_rows] - theirs.speed_kmh[their_rows]) > _DISAGREE_KMH
    return bool(np.count_nonzero(apart) > max(2, len(shared) / 3))
