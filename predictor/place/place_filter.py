"""The forward filter over places: one state for each cell of each loop, and one for "elsewhere"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.place.cells import CELL_M, PACES
from predictor.place.likelihood import STRIDE_CELLS, Likelihood
from predictor.place.odometer_scale import OdometerScale

STRIDE_M = STRIDE_CELLS * CELL_M
NO_LOOP = -1
UNFAMILIAR_M = 5000  # without being located

# Chances for one stride.
_LEAVING = 0.004  # the route, for a diversion or the depot
_JOINING = 0.01  # any route, anywhere
_JOINING_WHILE_LOCATED = 1e-20  # next to none, but numbers that sink to the smallest floats are slow
_JOINING_AFTER_LOSS = 1e-6  # as the bus is far more likely to come back to its own
# The longer a bus has been on no route, the more it takes to believe that it has joined one.
_WARY_FROM_M, _WARY_TENFOLD_M, _WARIEST = 3000, 500, 1e-14
_JOINING_AS_GUESSED = 0.1

_NEAR_CELLS = 5  # either way: the belief within this counts as one place
_NEAR = range(-_NEAR_CELLS, _NEAR_CELLS + 1)
_SURE, _STILL_SURE = 0.997, 0.6  # two thresholds, so that being located does not flicker
_SURE_IF_EXPECTED = 0.98
_RIVAL = 0.001  # the most belief that other loops may have when the bus is first located
_SAME_PLACE_CELLS = 10  # a greater jump is another place, which must be sure anew

_DIVERSION_STRIDES, _DIVERSION_CELLS = 25, 60  # how long a diversion lasts, and how much it adds or saves
_DIVERSION_SHARE = 0.2  # a bus that leaves its loop is as often bound for the depot
_HINT = 0.5  # the belief that a place in doubt keeps
_BATCH = 32  # strides whose likelihoods are taken at once, and still fit a processor's cache


class Fix(NamedTuple):
    """Where a stride ended."""

    loop: int = NO_LOOP  # unless located
    cell: float = 0.0  # cells since the loop's beginning
    scale: float = 1.0  # the map's metres for one of the odometer's
    unlocated_m: int = 0  # driven since the bus was last located


class Guess(NamedTuple):
    """Where a bus that is on no loop would be on one by its odometer, and so is likely to join it."""

    loop: int
    cell: int
    reach_cells: int  # either way
    strides: int  # for which it still holds
    share: float = 1.0  # of the guesses that are made together


@dataclass
class PlaceState:
    belief: Floats  # (slots,) with `elsewhere` it sums to 1
    elsewhere: float = 1.0
    fix: Fix = Fix()
    paces: list[int] = field(default_factory=lambda: [PACES - 1])  # the last stride's last, then those since
    guesses: list[Guess] = field(default_factory=list)
    diverted: bool = False  # the guess is where it left its loop, and not a way from the depot
    odometer: OdometerScale = field(default_factory=OdometerScale)

    @classmethod
    def new(cls, likelihood: Likelihood) -> "PlaceState":
        return cls(np.zeros(len(likelihood), np.float32))


class PlaceFilter:
    def __init__(self, likelihood: Likelihood, state: PlaceState | None = None, wary: bool = True) -> None:
        """A wary filter allows that the bus is on a route that it does not know, and needs more evidence."""
        self._likelihood, self._wary = likelihood, wary
        self._sure = _SURE if wary else _SURE_IF_EXPECTED
        self.fit = 1.0  # how much better than elsewhere the belief foresaw the last stride
        self._cells = sum(likelihood.loop_cells)
        self.state = state or PlaceState.new(likelihood)

    @property
    def pending_cells(self) -> int:
        return len(self.state.paces) - 1

    def follow(self, paces: Ints) -> Iterator[Fix]:
        """A fix for each stride that these cells complete."""
        known = self.state.paces + paces.tolist()
        whole = (len(known) - 1) // STRIDE_CELLS * STRIDE_CELLS
        self.state.paces = known[whole:]
        if not whole:
            return
        earlier, now = (np.reshape(known[first : first + whole], (-1, STRIDE_CELLS)) for first in (0, 1))
        for first in range(0, len(now), _BATCH):
            batch = earlier[first : first + _BATCH], now[first : first + _BATCH]
            ratios: dict[int, Floats] = {}  # by the loop that the bus is on
            for stride in range(len(batch[0])):
                # Routes share streets. A located bus stays on its loop, even if another knows such a street better.
                loop = self.state.fix.loop
                slots = slice(0, len(self._likelihood)) if loop == NO_LOOP else self._likelihood.slots[loop]
                if loop not in ratios:
                    ratios[loop] = self._likelihood.of_strides(*batch, slots)
                self._advance(ratios[loop][stride], slots)
                self._settle(self._decide())
                yield self.state.fix

    def doubt(self, unseen_m: float) -> None:
        """The bus may have gone up to this far unseen. Its place is now a hint, and a new stride begins."""
        state, likelihood = self.state, self._likelihood
        for first, cells in zip(likelihood.first_slot, likelihood.loop_cells, strict=True):
            stayed = np.roll(state.belief[first : first + cells], self.pending_cells).astype(np.float64)
            reach = min(int(unseen_m / CELL_M) + 2, cells)
            total = np.concatenate((stayed[-reach:], stayed)).cumsum()
            went_on = (total[reach:] - total[:-reach]) / reach
            state.belief[first : first + cells] = _HINT * (stayed + went_on) / 2
        state.elsewhere = 1 - _HINT * (1 - state.elsewhere)
        state.fix, state.paces = state.fix._replace(loop=NO_LOOP), state.paces[-1:]
        state.guesses = []

    def begin_shift(self, guesses: Sequence[Guess]) -> None:
        self.state.guesses, self.state.diverted = list(guesses), False
        self.state.fix = self.state.fix._replace(unlocated_m=0)

    def place_at(self, loop: int, cell: float) -> Fix:
        """Other evidence has made this place sure."""
        state, likelihood = self.state, self._likelihood
        cells = likelihood.loop_cells[loop]
        near = np.arange(round(cell) - 1 - _NEAR_CELLS, round(cell) + _NEAR_CELLS) % cells
        state.belief *= 1 - _SURE
        state.belief[likelihood.first_slot[loop] + near] += _SURE / len(near)
        state.elsewhere *= 1 - _SURE
        self._settle(Fix(loop, cell % cells, state.fix.scale))
        return state.fix

    def _advance(self, ratio: Floats, slots: slice) -> None:
        state, likelihood = self.state, self._likelihood
        joining = state.elsewhere * self._joining()
        belief = np.correlate(state.belief.take(likelihood.slot_before[slots]), state.odometer.slips(), "same")
        belief += joining / self._cells
        if state.guesses:
            joining += self._join_as_guessed(belief)
        belief *= ratio
        elsewhere = state.elsewhere - joining + _LEAVING * (1 - state.elsewhere)
        total = float(np.add.reduce(belief)) + elsewhere
        np.multiply(belief, 1 / total, out=state.belief[slots])
        state.elsewhere, self.fit = elsewhere / total, total

    def _joining(self) -> float:
        state = self.state
        if state.fix.loop != NO_LOOP:
            return _JOINING_WHILE_LOCATED
        if state.diverted and state.guesses:
            return _JOINING_AFTER_LOSS
        if not self._wary:
            return _JOINING
        return max(_JOINING * 0.1 ** (max(state.fix.unlocated_m - _WARY_FROM_M, 0) / _WARY_TENFOLD_M), _WARIEST)

    def _join_as_guessed(self, belief: Floats) -> float:
        """Adds to the belief around each guess, and returns how much."""
        state, likelihood, joined = self.state, self._likelihood, 0.0
        state.guesses = [
            guess._replace(cell=guess.cell + STRIDE_CELLS, strides=guess.strides - 1)
            for guess in state.guesses
            if guess.strides
        ]
        for loop, cell, reach_cells, _, share in state.guesses:
            cells = np.arange(cell - reach_cells, cell + reach_cells + 1) % likelihood.loop_cells[loop]
            joining = state.elsewhere * _JOINING_AS_GUESSED * share
            belief[likelihood.first_slot[loop] + cells] += joining / len(cells)
            joined += joining
        return joined

    def _decide(self) -> Fix:
        state, likelihood, before = self.state, self._likelihood, self.state.fix
        peak = int(state.belief.argmax())
        near = state.belief.take(likelihood.own_slot[peak - _NEAR_CELLS : peak + _NEAR_CELLS + 1]).tolist()
        if (chance := sum(near)) >= _STILL_SURE:
            loop = likelihood.loop.item(peak)
            cells = likelihood.loop_cells[loop]
            centre = peak + sum(map(mul, near, _NEAR)) / chance
            cell = (centre - likelihood.first_slot[loop] + 1) % cells  # the stride ended at the far edge of its cell
            gained = (cell - before.cell - STRIDE_CELLS + cells / 2) % cells - cells / 2
            if loop == before.loop and abs(gained) <= _SAME_PLACE_CELLS:
                state.odometer.observe(gained)
                return Fix(loop, cell, state.odometer.scale)
            if chance >= self._sure and not self._has_rival(loop):
                return Fix(loop, cell, before.scale)
        return Fix(NO_LOOP, 0.0, before.scale, before.unlocated_m + STRIDE_M)

    def _has_rival(self, loop: int) -> bool:
        """On a street that two routes share, the place may be sure while the terminal is not."""
        return float(self.state.belief[self._likelihood.loop != loop].sum()) > _RIVAL

    def _settle(self, fix: Fix) -> None:
        state = self.state
        if fix.loop not in (NO_LOOP, state.fix.loop):
            state.guesses = []
            state.belief[self._likelihood.loop != fix.loop] = 0
        elif fix.loop != state.fix.loop:
            cell = round(state.fix.cell) + STRIDE_CELLS
            state.guesses, state.diverted = (
                [Guess(state.fix.loop, cell, _DIVERSION_CELLS, _DIVERSION_STRIDES, _DIVERSION_SHARE)],
                True,
            )
        state.fix = fix
