"""Lays drives onto loops with the place filter, and makes a loop fit them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from offline_training.routes.drives import Drive
from offline_training.routes.weights import learn_weights
from predictor.arrays import Bools, Floats, Ints
from predictor.place.likelihood import STRIDE_CELLS, Likelihood
from predictor.place.place_filter import NO_LOOP, PlaceFilter
from predictor.spans import spans

_LEAST_FIXES = 10  # a shorter stretch is a shared street or chance
_BRIDGE_CELLS = 300  # the longest gap between fixes that is taken to lie on the loop
_BRIDGE_SLIP_CELLS = 50  # and how much longer or shorter than the loop it may be
_DIVERSION_FIXES, _DIVERSION_SLIP_CELLS = 3, 8  # a greater slip within so many fixes is another road
_COASTING_FIXES = 60  # where a loop is little known, the filter may notice only this late that the bus has left it
_PART_CELLS = 40  # a loop is measured in parts of about this length


@dataclass(frozen=True, eq=False)
class Stretch:
    """A part of a drive that follows a loop."""

    drive: Drive
    loop: int
    first: int  # of the drive's cells
    position: Floats  # (cells + 1,) of their edges, in cells of the loop. It runs on from lap to lap
    diverted: Bools  # (cells,) may lie on another road
    scale: float = 1.0  # the loop's cells for one of the drive's

    def __len__(self) -> int:
        return len(self.position) - 1

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + len(self))

    def cell(self, loop_cells: int) -> Ints:
        """The loop's cell for each of the drive's."""
        middle = (self.position[:-1] + self.position[1:]) / 2
        cell: Ints = np.floor(middle).astype(np.intp) % loop_cells
        return cell

    def faithful_parts(self) -> Iterator["Stretch"]:
        for rows in spans(self.diverted):
            if not self.diverted[rows.start] and rows.stop - rows.start > STRIDE_CELLS:
                position = self.position[rows.start : rows.stop + 1]
                yield replace(self, first=self.first + rows.start, position=position, diverted=self.diverted[rows])


class _Chain(NamedTuple):
    """Fixes that follow from one another."""

    loop: int
    edges: list[int]  # of the drive's cells
    positions: list[float]
    fits: list[float]


def align(likelihood: Likelihood, drive: Drive) -> list[Stretch]:
    chains: list[_Chain] = []
    place_filter = PlaceFilter(likelihood, wary=False)
    for stride, fix in enumerate(place_filter.follow(drive.paces), 1):
        if fix.loop == NO_LOOP:
            continue
        edge, cells = stride * STRIDE_CELLS, likelihood.loop_cells[fix.loop]
        if chains and (chain := chains[-1]).loop == fix.loop:
            gap = edge - chain.edges[-1]
            expected = chain.positions[-1] + gap
            slip = (fix.cell - expected + cells / 2) % cells - cells / 2
            if gap <= _BRIDGE_CELLS and abs(slip) <= _BRIDGE_SLIP_CELLS:
                chain.edges.append(edge)
                chain.positions.append(max(expected + slip, chain.positions[-1]))
                chain.fits.append(place_filter.fit)
                continue
        chains.append(_Chain(fix.loop, [edge], [fix.cell], [place_filter.fit]))
    return [_stretch(drive, chain) for chain in chains if len(chain.edges) >= _LEAST_FIXES]


def evened(stretches: Sequence[Stretch], cells: int) -> tuple[list[Stretch], int]:
    """The same stretches on a loop whose every part is as long as recent drives found it, and that loop's cells."""
    parts = max(1, cells // _PART_CELLS)
    part_cells = cells / parts
    usual_scale = _weighted_median([(stretch.scale, len(stretch)) for stretch in stretches])
    measured: list[list[tuple[float, float]]] = [[] for _ in range(parts)]
    for stretch in stretches:
        borders = np.arange(np.ceil(stretch.position[0] / part_cells), stretch.position[-1] / part_cells).astype(int)
        passed = np.interp(borders * part_cells, stretch.position, np.arange(len(stretch.position)))
        lengths = np.diff(passed) * stretch.scale / usual_scale
        for part, length in zip((borders[:-1] % parts).tolist(), lengths.tolist(), strict=True):
            measured[part].append((length, stretch.drive.recency))
    ends = np.cumsum([0, *(_weighted_median(lengths) if lengths else part_cells for lengths in measured)])
    new_cells = round(ends[-1])
    ends *= new_cells / ends[-1]

    def moved(stretch: Stretch) -> Stretch:
        lap, within = np.divmod(stretch.position, cells)
        return replace(stretch, position=lap * new_cells + np.interp(within / part_cells, np.arange(parts + 1), ends))

    return list(map(moved, stretches)), new_cells


def weights_of(stretches: Sequence[Stretch], cells: int, succession: Floats, by_recency: bool = False) -> Ints:
    latest = max(stretch.drive.recency for stretch in stretches)
    counts = [stretch.drive.recency / latest if by_recency else 1.0 for stretch in stretches]
    cell = np.concatenate([stretch.cell(cells)[1:] for stretch in stretches])
    paces = [stretch.drive.paces[stretch.rows] for stretch in stretches]
    before, pace = np.concatenate([each[:-1] for each in paces]), np.concatenate([each[1:] for each in paces])
    return learn_weights(succession, cells, cell, before, pace, np.repeat(counts, [len(each) - 1 for each in paces]))


def _stretch(drive: Drive, chain: _Chain) -> Stretch:
    edges, positions = np.array(chain.edges) - chain.edges[0], np.array(chain.positions)
    driven = edges[_DIVERSION_FIXES:] - edges[:-_DIVERSION_FIXES]
    gained = positions[_DIVERSION_FIXES:] - positions[:-_DIVERSION_FIXES]
    slipped = abs(gained - driven * np.median(gained / driven)) > _DIVERSION_SLIP_CELLS
    diverted = np.zeros(edges[-1], np.bool_)
    # The filter coasts on for a while after the bus has left. That began where it stopped doing half as well as usual.
    log_fits = np.log(chain.fits)
    lead = (log_fits - log_fits.mean() / 2).cumsum()
    for fix in [*slipped.nonzero()[0], len(slipped) - 1]:
        earliest = max(fix - _COASTING_FIXES, 0)
        left = max(earliest + int(lead[earliest : fix + 1].argmax()) - _DIVERSION_FIXES, 0)
        diverted[edges[left] : edges[fix + _DIVERSION_FIXES]] = True
    scale = float(gained[~slipped].sum() / driven[~slipped].sum()) if not slipped.all() else 1.0
    position = np.interp(np.arange(edges[-1] + 1), edges, positions)
    return Stretch(drive, chain.loop, chain.edges[0], position, diverted, scale)


def _weighted_median(weighted: list[tuple[float, float]]) -> float:
    values, weights = np.array(sorted(weighted)).T
    return float(np.interp(weights.sum() / 2, weights.cumsum() - weights / 2, values))
