"""The definitions written out second by second, with none of the core's code, and awkward input for them."""

import math
from itertools import groupby

import numpy as np


def sample(rows):
    """{second: (speed in 1/256 km/h, sender) or None} of (time, km/h, sender) rows."""
    samples, current = {}, None
    for second in range(math.ceil(rows[0][0]), math.floor(rows[-1][0]) + 1):
        fresh = {who: abs(v) for t, v, who in rows if second - 3 <= t <= second and abs(v) <= 160}
        if not fresh:
            current = None
        elif current not in fresh or current >> 16 != min(fresh) >> 16:
            current = min(fresh)
        samples[second] = (round(fresh[current] * 256), current) if fresh else None
    return samples


def segments(speeds, limit):
    """(first, last) of each segment, for km/h at 1 Hz with None for no speed."""
    found = []
    for second in (t for t, v in enumerate(speeds) if v is not None and v >= 1):
        if found and second - found[-1][1] - 1 <= limit:
            found[-1][1] = second
        else:
            found.append([second, second])
    return [tuple(pair) for pair in found]


def statistics(speeds, first, last):
    def mean(values):
        return sum(values) / len(values) if values else 0

    mps = [v if v is None else (v >= 1) * v / 3.6 for v in speeds]
    known = [v for v in mps[first : last + 1] if v is not None]
    steps = [(mps[t - 1], mps[t]) for t in range(max(first, 1), last + 1) if None not in mps[t - 1 : t + 1]]
    driving = [after - before for before, after in steps if after]
    up, down = [a for a in driving if a > 0.15], [-a for a in driving if a < -0.15]
    total = len(driving) + known.count(0)
    return [
        mean(known) * 3.6,
        mean([v for v in known if v]) * 3.6,
        max(known) * 3.6,
        max([0, *(after - before for before, after in steps)]),
        max([0, *(before - after for before, after in steps)]),
        mean(up),
        mean(down),
        mean([(after - before) ** 2 for before, after in steps]) ** 0.5,
        sum(max(0, after**2 - before**2) for before, after in steps) / sum(known),
        *(count / (total or 1) for count in (len(up), len(down), len(driving) - len(up) - len(down), known.count(0))),
        (1 + sum(idle for idle, _ in groupby(v == 0 for v in known))) / sum(known) * 1000,
    ]


def awkward_drive(rng):
    """Synthetic km/h at 1 Hz, with idles and holes (NaN) of lengths around every limit."""
    parts = []
    for _ in range(40):
        parts.append(np.abs(rng.uniform(0, 30) + rng.normal(0, 2, rng.choice([1, 3, 30, 150])).cumsum()))
        for _ in range(rng.integers(1, 3)):
            length = rng.choice([1, 4, 19, 20, 21, 24, 119, 120, 121, 124, 400], p=[0.2, 0.2, 0.2, *[0.05] * 8])
            parts.append(np.full(length, rng.choice([0, 0.6, np.nan])))
    return np.concatenate(parts)
