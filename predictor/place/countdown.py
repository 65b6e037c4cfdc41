"""The time to the terminal: the usual time from here, corrected by how this shift has gone."""

from dataclasses import dataclass

import numpy as np

from predictor.arrays import Floats, Ints
from predictor.place.locator import Whereabouts
from predictor.place.places import NO_RUN
from predictor.place.route_map import CLUES, RouteMap
from predictor.spans import spans

# These are part of the model format.
_SHIFT_HOURS = np.arange(6)[:, np.newaxis]  # how far a shift has gone stands in for the time of day
_MID_SHIFT_H = 2.0
_HOUR_CLUE_S = 50  # gives the other clues the size of a usual delay
_SETTLING_S = 600  # a delay gathered over a longer time says less about each minute to come
_OUTLIER_S = 600  # one breakdown must not decide the next runs
_LEAST_RUN_S = 120  # a shorter stay on a run says nothing


@dataclass
class CountdownState:
    shift_first_s: int = 0
    run: int = NO_RUN  # under way
    first_s: int = 0  # on that run
    usual_s: float = 0.0  # from there to its terminal
    last_s: int = 0
    delay_s: float = 0.0  # since `first_s`, against the usual
    earlier_delays_s: tuple[float, float] = (0.0, 0.0)  # of the last run, and the one before


class Countdown:
    def __init__(self, route_map: RouteMap, state: CountdownState | None = None) -> None:
        self._map, self.state = route_map, state or CountdownState()

    def feed(self, second: Ints, where: Whereabouts) -> Floats:
        """NaN unless located."""
        left_s = np.full(len(second), np.nan)
        for rows, run, usual_s, clues in self.clues(second, where):
            correction_s = self._map.time_weights[run] @ clues
            left_s[rows] = np.maximum(usual_s + correction_s, usual_s / 2)
        return left_s

    def clues(self, second: Ints, where: Whereabouts) -> list[tuple[slice, int, Floats, Floats]]:
        """For each stay on a run: its rows, its number, the usual time left, and the clues (CLUES, seconds)."""
        stays = []
        for rows in spans(2 * where.run + where.under_way):
            run, under_way = where.run.item(rows.start), where.under_way.item(rows.start)
            if not under_way or run != self.state.run:
                self._end_run()
            if run != NO_RUN:
                usual_s, whole_s = self._map.usual_left_s(run, where.on_map_m[rows])
                shift_first_s = second.item(rows.start) - where.shift_s.item(rows.start)
                if shift_first_s != self.state.shift_first_s:
                    self.state.shift_first_s, self.state.earlier_delays_s = shift_first_s, (0.0, 0.0)
                delay = self._delay(run, second[rows], usual_s) if under_way else np.zeros(len(usual_s))
                stays.append((rows, run, usual_s, self._clues(delay, where.shift_s[rows] / 3600, usual_s / whole_s)))
        return stays

    def _delay(self, run: int, second: Ints, usual_s: Floats) -> Floats:
        state = self.state
        if state.run == NO_RUN:
            state.run, state.first_s, state.usual_s = run, second.item(0), usual_s.item(0)
        usual_so_far_s = state.usual_s - usual_s
        delay_s = (second - state.first_s - usual_so_far_s).clip(-_OUTLIER_S, _OUTLIER_S)
        state.last_s, state.delay_s = second.item(-1), delay_s.item(-1)
        settled: Floats = delay_s * _SETTLING_S / (_SETTLING_S + np.maximum(usual_so_far_s, 0))
        return settled

    def _end_run(self) -> None:
        state = self.state
        if state.run != NO_RUN and state.last_s - state.first_s >= _LEAST_RUN_S:
            state.earlier_delays_s = (state.delay_s, state.earlier_delays_s[0])
        state.run = NO_RUN

    def _clues(self, delay_s: Floats, shift_h: Floats, share_left: Floats) -> Floats:
        clues = np.empty((2, CLUES // 2, len(delay_s)))
        now, midway = clues
        hour = np.minimum(shift_h, _SHIFT_HOURS[-1])
        now[0], (now[1], now[2]) = delay_s, self.state.earlier_delays_s
        now[3:6] = now[:3] * (hour / _MID_SHIFT_H - 1)  # traffic builds up early in a shift, and eases later
        now[6:] = _HOUR_CLUE_S * np.maximum(1 - abs(hour - _SHIFT_HOURS), 0)
        # Each clue acts in proportion to what is left of the run, and once more with most effect at its middle.
        now *= share_left
        np.multiply(now, 1 - share_left, out=midway)
        return clues.reshape(CLUES, -1)
