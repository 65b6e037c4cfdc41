"""Finds timestamps that are corrupt, as opposed to steps of the clock."""

import numpy as np

from predictor.arrays import Bools, Floats

JITTER_S = 1.0  # a stamp that is no further back than this is merely out of order
LONGEST_RUN = 100  # entries; if the clock stays away for longer, it has stepped
_LONELY_S = 600  # a first or last stamp this far from the rest is no part of the drive
_LEAST_LEAP_S = 1.5  # a CAN log has an entry about every second


def strays(time_s: Floats) -> Bools:
    """Short runs of stamps that are too early or too late, after which the clock returns to where it was."""
    stray = np.zeros(len(time_s), np.bool_)
    for before in np.flatnonzero(np.diff(time_s) < -JITTER_S).tolist():
        if stray[before] or stray[before + 1]:
            continue  # this step belongs to a run that is known already
        early = _away_for(time_s[before : before + 2 + LONGEST_RUN])
        # Seen backwards and upside down, a run that is too late is one that is too early.
        late = _away_for(-time_s[max(0, before - LONGEST_RUN) : before + 2][::-1])
        if early and not 0 < late < early:
            stray[before + 1 : before + 1 + early] = True
        else:
            stray[before + 1 - late : before + 1] = True
    return stray


def stands_apart(steps_s: Floats, period_s: int) -> bool:
    """Whether a log's first or last stamp is a stray, by the two steps nearest to it, the outer one first."""
    if len(steps_s) < 2:
        return False
    if period_s:
        steps_s = (steps_s + JITTER_S) % period_s - JITTER_S
    outer_is_usual, inner_is_usual = (steps_s >= -JITTER_S) & (steps_s <= _LONELY_S)
    return bool(inner_is_usual and not outer_is_usual)


def _away_for(time_s: Floats) -> int:
    """The clock steps back after the first stamp. How many stamps come before it leaps back; 0 if it does not."""
    (caught_up,) = (time_s[1:] >= time_s[0]).nonzero()
    if not len(caught_up):
        return 0
    run = int(caught_up[0])
    back_s, leap_s = time_s[0] - time_s[1], time_s[run + 1] - time_s[run]
    return run if leap_s >= min(back_s, max(back_s / 2, _LEAST_LEAP_S)) else 0
