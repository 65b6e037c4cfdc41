"""Finds the loops that drives go round, one after the other: a drive that no loop explains seeds the next."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from firmware_bridge.parallel import parallel_map
from offline_training.routes.alignment import Stretch, align, evened, weights_of
from offline_training.routes.drives import Drive
from offline_training.routes.seeds import Seed, find_seed, most_typical
from predictor.arrays import Floats, Ints
from predictor.place.likelihood import Likelihood
from predictor.place.route_map import MAX_ROUTES

MIN_LAPS = 5  # of a loop in all
_SAME_LENGTH = 0.08
# A lap that has this much in common with a loop is that loop: with a diversion, or turning short of a terminal.
_DIVERTED_SHARE, _SHORTENED_SHARE = 0.65, 0.85
_FINDING_CELLS = 100  # that the filter needs to find the bus
_SEED_LAPS = 3  # the first lap counts this often, or it would hardly show against the prior
_GROWING_DRIVES = 12
_GROWING_ROUNDS = (True, True, False)  # whether drives count by their recency
_LATEST_DRIVES, _EARLIER_DRIVES = 16, 24  # of a route; more teach nothing new
_MOST_FAILED_SEEDS = 6


class Loop(NamedTuple):
    weights: Ints  # (cells, PACES)
    stretches: list[Stretch]  # that go its own way


def find_loops(drives: Sequence[Drive], succession: Floats) -> list[Loop]:
    """The most driven first."""
    found = zip(drives, parallel_map(find_seed, drives), strict=True)
    seeds = {drive: seed for drive, seed in found if seed}
    teachers = _chosen([drive for drive in drives if drive not in seeds])
    grown: list[tuple[int, Ints]] = []  # how many drives go round it, and its weights
    failures = 0
    while seeds and len(grown) < MAX_ROUTES and failures < _MOST_FAILED_SEEDS:
        drive = most_typical(seeds)
        seed = seeds.pop(drive)
        if (weights := _grow(drive, seed, seeds, succession)) is None:
            failures += 1
            continue
        goes_round = partial(_goes_round, Likelihood(succession, [weights]))
        members = list(compress(seeds, parallel_map(goes_round, list(seeds.items()))))
        for member in members:
            del seeds[member]
        grown.append((len(members), weights))
        teachers += [drive, *_chosen(members)]
    loops = [weights for _, weights in sorted(grown, key=lambda each: -each[0])]
    return _taught(loops, teachers, succession) if loops else []


def _grow(drive: Drive, seed: Seed, others: dict[Drive, Seed], succession: Floats) -> Ints | None:
    """From one lap, by rounds of aligning the latest drives of about that length and learning from them.

    Where the road has changed, older drives must not outvote the latest before its shape is settled.
    """
    alike = [other for other in others if abs(others[other].cells / seed.cells - 1) < _SAME_LENGTH]
    drives = [drive, *_latest_first(alike)[:_GROWING_DRIVES]]
    first_lap = Stretch(drive, 0, seed.first, np.arange(seed.cells + 1.0), np.zeros(seed.cells, np.bool_))
    weights = weights_of([first_lap] * _SEED_LAPS, seed.cells, succession)
    for by_recency in _GROWING_ROUNDS:
        likelihood = Likelihood(succession, [weights])
        by_drive = [align(likelihood, each) for each in drives]
        stretches = [stretch for own in by_drive if _laps(own, weights) >= 1 for stretch in own]
        if not (loop := _refined(weights, stretches, succession, by_recency)):
            return None
        weights = loop.weights
    return weights if _laps(stretches, weights) >= MIN_LAPS else None


def _taught(loops: Sequence[Ints], drives: Sequence[Drive], succession: Floats) -> list[Loop]:
    """All loops compete for the drives, so that each learns only from its own, on shared streets too."""
    by_drive = parallel_map(partial(align, Likelihood(succession, loops)), drives)
    aligned = [stretch for stretches in by_drive for stretch in stretches]
    taught = []
    for index, weights in enumerate(loops):
        loop = _refined(weights, [stretch for stretch in aligned if stretch.loop == index], succession)
        if loop and _laps(loop.stretches, weights) >= MIN_LAPS / 2:
            taught.append(loop)
    return taught


def _refined(weights: Ints, stretches: Sequence[Stretch], succession: Floats, by_recency: bool = False) -> Loop | None:
    if not stretches:
        return None
    stretches, cells = evened(stretches, len(weights))
    faithful = [part for stretch in stretches for part in stretch.faithful_parts()]
    return Loop(weights_of(faithful, cells, succession, by_recency), faithful) if faithful else None


def _goes_round(likelihood: Likelihood, seeded: tuple[Drive, Seed]) -> bool:
    drive, seed = seeded
    lap = Drive(drive.duration_s[max(0, seed.first - _FINDING_CELLS) : seed.first + seed.cells])
    shared = sum(map(len, align(likelihood, lap))) / seed.cells
    as_long = abs(seed.cells / likelihood.loop_cells[0] - 1) < _SAME_LENGTH
    return shared >= (_DIVERTED_SHARE if as_long else _SHORTENED_SHARE)


def _chosen(drives: Sequence[Drive]) -> list[Drive]:
    """The latest, and some from all the time before."""
    ordered = _latest_first(drives)
    earlier = ordered[_LATEST_DRIVES:]
    return ordered[:_LATEST_DRIVES] + earlier[:: 1 + len(earlier) // _EARLIER_DRIVES]


def _latest_first(drives: Sequence[Drive]) -> list[Drive]:
    return sorted(drives, key=lambda drive: -drive.recency)


def _laps(stretches: Sequence[Stretch], weights: Ints) -> float:
    return sum(map(len, stretches)) / len(weights)
