"""Who sends a speed, and which of several senders is believed."""

from typing import NamedTuple

_STANDING_KMH = 1
# Above the noise of a sensor at rest, and above the speed at which a wheel's sensor begins to count.
_DRIVING_KMH = 8
_AGREEING_KMH = 3  # sound sensors differ by a few per cent
# Pulling away, a slow sender may trail a quick one by the three seconds for which a reading counts.
_STUCK_AFTER_S = 5


class Sender(NamedTuple):
    """Arrays hold a sender packed into one number, which sorts as this tuple does."""

    rank: int = 0  # lower is better
    address: int = 0  # 0 to 255
    channel: int = 0  # of a log, 0 to 255

    def pack(self) -> int:
        return self.rank << 16 | self.address << 8 | self.channel

    @classmethod
    def unpack(cls, packed: int) -> "Sender":
        return cls(packed >> 16, packed >> 8 & 0xFF, packed & 0xFF)


class SenderChoice:
    """The best rank speaks. Within a rank, the current sender does until it has nothing, and then the lowest.

    A sender that keeps reporting rest while another reports driving is stuck. It has nothing until it reports driving.
    """

    def __init__(self) -> None:
        self.stuck: frozenset[int] = frozenset()
        self._current: int | None = None
        self._previous_kmh: dict[int, float] = {}
        self._contradicted_s: dict[int, int] = {}
        self._frozen: set[int] = set()

    def choose(self, speeds_kmh: dict[int, float]) -> int | None:
        """Takes the next second's speed of each sender that has one."""
        agree = not speeds_kmh or max(speeds_kmh.values()) - min(speeds_kmh.values()) <= _AGREEING_KMH
        if not agree or self._frozen or self._contradicted_s or self.stuck:
            self._find_frozen(speeds_kmh)
            self._find_stuck(speeds_kmh)
        able = speeds_kmh.keys() - self.stuck
        best = min(able, default=None)
        if self._current not in able or _outranks(best, self._current):
            self._current = best
        if self._current is not None:
            self._frozen.discard(self._current)
        self._previous_kmh = speeds_kmh
        return self._current

    def _find_frozen(self, speeds_kmh: dict[int, float]) -> None:
        """A sender that repeats one speed while the bus is seen to change its own must not overrule the next stop."""
        unchanged = {sender for sender, speed in speeds_kmh.items() if speed == self._previous_kmh.get(sender)}
        self._frozen &= unchanged
        if self._current is None or self._current in unchanged:
            return
        if (believed := speeds_kmh.get(self._current, 0)) >= _STANDING_KMH:
            self._frozen.update(sender for sender in unchanged if abs(speeds_kmh[sender] - believed) > _AGREEING_KMH)

    def _find_stuck(self, speeds_kmh: dict[int, float]) -> None:
        driving = {sender for sender, speed in speeds_kmh.items() if speed >= _DRIVING_KMH}
        standing = [sender for sender, speed in speeds_kmh.items() if speed < _STANDING_KMH]
        contradicted = standing if driving - self._frozen else []
        self._contradicted_s = {sender: self._contradicted_s.get(sender, 0) + 1 for sender in contradicted}
        self.stuck = (self.stuck - driving).union(
            sender for sender in contradicted if self._contradicted_s[sender] >= _STUCK_AFTER_S
        )


def _outranks(one: int | None, other: int | None) -> bool:
    if one is None or other is None or one == other:
        return False
    return Sender.unpack(one).rank < Sender.unpack(other).rank
