"""The usual ways from the depot. Shifts begin alike, which finds the bus sooner than the loops alone can."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from predictor.arrays import Floats, Ints
from predictor.place.cells import CELL_M
from predictor.place.likelihood import STRIDE_CELLS, Likelihood
from predictor.place.place_filter import NO_LOOP, STRIDE_M, Fix, Guess, PlaceFilter, PlaceState

SHORTEST_STREET_M = 500
_SLIP_CELLS, _SLIP_SHARE = 12, 0.02  # from where the bus was parked, and from its odometer
_HANDOVER_CELLS = 1.5 * STRIDE_CELLS  # the end of a street, within which one stride is sure to end


@dataclass(frozen=True, eq=False)
class Street:
    """The last part of a way to a terminal. An empty bus drives it otherwise than the route, if it is the route."""

    weights: Ints  # (cells, PACES)
    ends_m: int  # since the depot


@dataclass(frozen=True, eq=False)
class Approach:
    length_m: int  # by which the bus has nearly always been found on the loop
    joins_m: int  # where on the loop it then is
    share: float  # of the route's shifts
    street: Street | None = None  # if it reaches a terminal before it is found

    def guess(self, loop: int, cell: int, routes: int) -> Guess:
        """For a shift's start, at which the bus is as if in that cell."""
        reach_cells = _SLIP_CELLS + round(_SLIP_SHARE * self.length_m / CELL_M)
        return Guess(loop, cell, reach_cells, self.length_m // STRIDE_M, self.share / routes)

    def cell_after(self, driven_m: int) -> int:
        """On the loop, or as if on it."""
        return (self.joins_m - self.length_m + driven_m) // CELL_M


class Approaches:
    """A second place filter follows the streets, and hands the bus over to the first at a street's end."""

    def __init__(self, succession: Floats, by_route: Sequence[Sequence[Approach]]) -> None:
        ways = [(route, approach) for route, approaches in enumerate(by_route) for approach in approaches]
        self._loop_guesses = [approach.guess(route, approach.cell_after(0), len(by_route)) for route, approach in ways]
        self._street_guesses: list[Guess] = []
        self._street_ends: list[tuple[int, int]] = []  # each one's loop, and its cell there
        streets: list[Ints] = []
        for route, approach in ways:
            if street := approach.street:
                first_cell = len(street.weights) - street.ends_m // CELL_M
                self._street_guesses.append(approach.guess(len(streets), first_cell, len(by_route)))
                self._street_ends.append((route, approach.cell_after(street.ends_m)))
                streets.append(street.weights)
        self._streets = Likelihood(succession, streets) if streets else None

    def begin_shift(self, on_loops: PlaceFilter) -> PlaceState | None:
        """The state of the second filter, if there is need of one."""
        on_loops.begin_shift(self._loop_guesses)
        if not self._streets:
            return None
        on_streets = PlaceFilter(self._streets)
        on_streets.begin_shift(self._street_guesses)
        return on_streets.state

    def follow(self, on_loops: PlaceFilter, state: PlaceState, paces: Ints) -> Iterator[Fix]:
        """The first filter's fixes. Both filters began their strides together."""
        assert self._streets
        on_streets = PlaceFilter(self._streets, state, wary=False).follow(paces)
        street = next(on_streets, None)  # which also takes in the cells of a stride that is not yet whole
        for fix in on_loops.follow(paces):
            if street and self.under_way(on_loops):
                fix = self._handed_over(on_loops, street) or fix
                street = next(on_streets, None)
            yield fix

    def _handed_over(self, on_loops: PlaceFilter, street: Fix) -> Fix | None:
        assert self._streets
        left_cells = self._streets.loop_cells[street.loop] - street.cell
        if street.loop == NO_LOOP or left_cells > _HANDOVER_CELLS:
            return None
        loop, end_cell = self._street_ends[street.loop]
        return on_loops.place_at(loop, end_cell - left_cells)

    @staticmethod
    def under_way(on_loops: PlaceFilter) -> bool:
        """The bus may still be on its way from the depot."""
        return bool(on_loops.state.guesses) and not on_loops.state.diverted
