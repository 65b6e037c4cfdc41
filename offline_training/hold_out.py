"""Which shifts are kept from fitting or tuning, to score the result on."""

from collections.abc import Sequence

from offline_training.shifts import Shift

_HELD_OUT = 0.2


def hold_out(shifts: Sequence[Shift]) -> tuple[str, set[Shift]]:
    """The latest days, since a deployed model faces later ones. The text says which, or why there are none."""
    days = [shift.day.toordinal() for shift in shifts if shift.day]
    by_day = len(days) == len(shifts) and len(set(days)) > 1
    units = days if by_day else list(range(len(shifts)))
    distinct = sorted(set(units))
    if len(distinct) < 2:
        return "all trips are from one shift", set()
    last = distinct[-max(1, round(_HELD_OUT * len(distinct))) :]
    held = {shift for shift, unit in zip(shifts, units, strict=True) if unit >= last[0]}
    return f"the last {len(last)} of {len(distinct)} {'days' if by_day else 'shifts'}", held
