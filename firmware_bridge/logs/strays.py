"""Finds timestamps that are corrupt, as opposed to steps of the clock."""

import numpy as np

from predictor.arrays import Bools, Floats

JITTER_S = 1.0  # a stamp that is no further back than this is merely out of order
LONGEST_RUN = 100  # entries; if the clock stays away for longer, it has stepped
_LONELY_S = 600  # a first or last stamp this far from the rest is no part of the drive
_LONGEST_AT_AN_END, _ANOTHER_ERA_S = 10, 30 * 86400  # nor are so few stamps that far from it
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


def leading_strays(steps_s: Floats, period_s: int) -> int:
    """How many of a log's first stamps are strays, by the steps from there on. Reversed steps tell of its last."""
    steps, steps_s = len(steps_s), steps_s[: _LONGEST_AT_AN_END + 1]
    if period_s:
        steps_s = (steps_s + JITTER_S) % period_s - JITTER_S
    usual = (steps_s >= -JITTER_S) & (steps_s <= _LONELY_S)
    is_last_stray = np.abs(steps_s) > _ANOTHER_ERA_S
    is_last_stray[:1] = ~usual[:1]
    (candidates,) = (is_last_stray[:-1] & usual[1:]).nonzero()
    count = int(candidates[0]) + 1 if len(candidates) else 0
    return count if count <= steps // 2 else 0


def _away_for(time_s: Floats) -> int:
    """The clock steps back after the first stamp. How many stamps come before it leaps back; 0 if it does not."""
    (caught_up,) = (time_s[1:] >= time_s[0]).nonzero()
    if not len(caught_up):
        return 0
    run = int(caught_up[0])
    back_s, leap_s = time_s[0] - time_s[1], time_s[run + 1] - time_s[run]
    return run if leap_s >= min(back_s, max(back_s / 2, _LEAST_LEAP_S)) else 0
