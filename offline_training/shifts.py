"""Logs as shifts of trips and snippets: the form in which everything offline sees them."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from itertools import groupby, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firmware_bridge.logs.findings import Findings
from firmware_bridge.logs.recordings import BLOCK_S, read_recordings
from firmware_bridge.parallel import parallel_map
from firmware_bridge.printable import printable
from firmware_bridge.speed.source import InputOptions
from predictor.arrays import Floats
from predictor.cutter import Cutter, Event, Kind, Segment
from predictor.errors import InputError
from predictor.frozen_speed import FrozenSpeed
from predictor.model import Model
from predictor.place.locator import Locator, Whereabouts
from predictor.place.route_map import RouteMap
from predictor.sampler import NO_SPEED, Samples
from predictor.statistics import Term, moving_speed, statistics
from predictor.thresholds import Thresholds

log = logging.getLogger(__name__)

# A log's clock outside these years counts from power-on, and gives no date.
_DATED_S = range(int(datetime(2001, 1, 1, tzinfo=UTC).timestamp()), int(datetime(2100, 1, 1, tzinfo=UTC).timestamp()))
_MOST_WITHOUT_SPEED = 0.15  # of a trip; a city bus stands for about a quarter, which some loggers leave out


class Trip(NamedTuple):
    segment: Segment
    snippets: list[Segment]


@dataclass(frozen=True, eq=False)
class Shift:
    samples: Samples
    trips: list[Trip]  # in order, partial ones included
    folder: str = ""  # of its logs, with the vehicle where a table holds several; only from `read_shifts`

    def __lt__(self, other: "Shift") -> bool:
        """By time, and in any case not by the order of the files."""
        return self.trips < other.trips

    @property
    def day(self) -> date | None:
        first_s = self.trips[0].segment.first_s
        return datetime.fromtimestamp(first_s, UTC).date() if first_s in _DATED_S else None

    @property
    def hours(self) -> float:
        return int(np.count_nonzero(self.samples.speed != NO_SPEED)) / 3600

    def rows(self, segment: Segment) -> slice:
        first = int(self.samples.second.searchsorted(segment.first_s))
        return slice(first, first + segment.duration_s)


def read_samples(
    paths: Sequence[Path], options: InputOptions, thresholds: Thresholds, findings: Findings
) -> list[Samples]:
    """Each recording's, whole."""
    return [samples for samples, _ in _read(paths, options, thresholds, findings)]


def read_shifts(
    paths: Sequence[Path], options: InputOptions, thresholds: Thresholds, findings: Findings
) -> list[Shift]:
    """As `cut_shifts` gives them, each with its folder."""
    recordings, folders = zip(*_read(paths, options, thresholds, findings), strict=True)
    return _cut_shifts(recordings, folders, thresholds)


def cut_shifts(recordings: Sequence[Samples], thresholds: Thresholds) -> list[Shift]:
    """The distinct shifts that hold a trip."""
    return _cut_shifts(recordings, [""] * len(recordings), thresholds)


def distinct(shifts: Collection[Shift]) -> list[Shift]:
    """In order, and each once. Logs get copied, as when a gateway's recordings are fetched a second time."""
    kept = [next(alike) for _, alike in groupby(sorted(shifts), lambda shift: shift.trips)]
    if len(kept) < len(shifts):
        log.warning("warning: left out %d of %d shifts as copies of others", len(shifts) - len(kept), len(shifts))
    return kept


def cut(thresholds: Thresholds, samples: Samples) -> list[tuple[slice, list[Trip]]]:
    """The rows and the trips of each shift of one recording, cut at idles."""
    return _shifts(_events(samples, Cutter(thresholds), repeat(None)))


def locate(samples: Samples, thresholds: Thresholds, route_map: RouteMap) -> Iterator[Whereabouts]:
    """For each of `in_blocks`, as the estimator would."""
    locator, watch = Locator(route_map, thresholds), FrozenSpeed()
    for block in in_blocks(samples):
        speed = moving_speed(block, thresholds)
        yield locator.feed(block, speed, watch.frozen(speed))


def trips_on_map(samples: Samples, thresholds: Thresholds, wheres: Iterable[Whereabouts]) -> list[Trip]:
    """The trips of one shift, cut at terminals."""
    shifts = _shifts(_events(samples, Cutter(thresholds, mapped=True), wheres))
    return [trip for _, trips in shifts for trip in trips]


def cut_for(model: Model, recordings: Sequence[Samples]) -> list[Shift]:
    """The distinct shifts, with the trips that this model sees in them."""
    shifts, thresholds = cut_shifts(recordings, model.thresholds), model.thresholds
    if not model.route_map:
        return shifts
    recut = parallel_map(partial(_recut, thresholds, model.route_map), shifts)
    return [Shift(shift.samples, trips) for shift, trips in zip(shifts, recut, strict=True) if trips]


def in_blocks(samples: Samples) -> Iterator[Samples]:
    """The core's working memory grows with its block, so long recordings go through it in parts."""
    for start in range(0, len(samples.second), BLOCK_S):
        yield samples.take(slice(start, start + BLOCK_S))


def whole_trips(shifts: Iterable[Shift]) -> list[Trip]:
    return [trip for shift in shifts for trip in shift.trips if not trip.segment.partial]


def require_speed(shifts: Iterable[Shift]) -> None:
    """Refuses logs whose trips are full of holes. Their classes would describe the logger, and not the driving."""
    segments = [trip.segment for shift in shifts for trip in shift.trips]
    seconds = sum(segment.duration_s for segment in segments)
    unknown = [1 - segment.sums[Term.KNOWN] / segment.duration_s for segment in segments]
    holed_s = sum(s.duration_s for s, share in zip(segments, unknown, strict=True) if share > _MOST_WITHOUT_SPEED)
    if holed_s > seconds / 2:
        raise InputError(
            f"most trips in these logs have no speed in over {_MOST_WITHOUT_SPEED:.0%} of their seconds, so their "
            "stops and speeds are unknown; log the speed every second, at rest too (`replay --csv` shows the holes)"
        )


def statistics_of(segments: Iterable[Segment]) -> Floats:
    """(segments, 14)"""
    return statistics(np.array([segment.sums for segment in segments]).reshape(-1, len(Term)))


def _read(
    paths: Sequence[Path], options: InputOptions, thresholds: Thresholds, findings: Findings
) -> Iterator[tuple[Samples, str]]:
    for recording in read_recordings(paths, options, thresholds, findings):
        if blocks := list(recording.blocks):
            folder = f"{recording.folder} (vehicle {recording.vehicle})" if recording.vehicle else recording.folder
            yield Samples.joined(blocks), printable(folder)


def _cut_shifts(recordings: Sequence[Samples], folders: Sequence[str], thresholds: Thresholds) -> list[Shift]:
    cuts = zip(recordings, folders, parallel_map(partial(cut, thresholds), recordings), strict=True)
    return distinct(
        [Shift(samples.take(rows), trips, folder) for samples, folder, shifts in cuts for rows, trips in shifts]
    )


def _recut(thresholds: Thresholds, route_map: RouteMap, shift: Shift) -> list[Trip]:
    return trips_on_map(shift.samples, thresholds, locate(shift.samples, thresholds, route_map))


def _events(samples: Samples, cutter: Cutter, wheres: Iterable[Whereabouts | None]) -> Iterator[Event]:
    offset = 0
    for block, where in zip(in_blocks(samples), wheres, strict=False):
        for row, kind, segment in cutter.feed(block, where)[1]:
            yield Event(offset + row, kind, segment)
        offset += len(block.second)
    yield from cutter.finish()
    yield Event(offset, Kind.SHIFT_ENDS)


def _shifts(events: Iterable[Event]) -> list[tuple[slice, list[Trip]]]:
    shifts, start = [], 0
    trips: list[Trip] = []
    snippets: list[Segment] = []
    for row, kind, segment in events:
        if kind is Kind.TRIP_OPENS:
            snippets = []
        elif kind is Kind.SNIPPET_CLOSES:
            snippets.append(segment)
        elif kind is Kind.TRIP_CLOSES:
            trips.append(Trip(segment, snippets))
        elif kind is Kind.SHIFT_ENDS:
            if trips:
                shifts.append((slice(start, row), trips))
            start, trips = row, []
    return shifts
