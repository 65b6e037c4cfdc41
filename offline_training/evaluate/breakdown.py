"""The main figures for a part of the logs: a run, a month or a folder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from offline_training.evaluate.arrivals import Misses, PlaceScore, place_score
from offline_training.evaluate.evaluation import Tally
from offline_training.shifts import Shift, whole_trips
from predictor.logbook import Driving
from predictor.model import Model
from predictor.staleness import Sign, signs_of_staleness

UNDATED = "undated"


class ScoredShift(NamedTuple):
    shift: Shift  # with the trips that the model saw, which may be none
    month: str
    tally: Tally | None  # None without a whole trip
    misses: list[Misses]
    driving: Driving

    def whole_trips(self) -> list["ScoredTrip"]:
        trips = [trip.segment for trip in whole_trips([self.shift])]
        right_s = self.tally.right_s.tolist() if self.tally else []
        return [ScoredTrip(trip.run, trip.duration_s, right) for trip, right in zip(trips, right_s, strict=True)]


class ScoredTrip(NamedTuple):
    run: int
    duration_s: int
    right_s: int


class Part(NamedTuple):
    """What cannot be measured in it is None."""

    trips: int  # whole ones
    hours: float  # within them
    accuracy: float | None
    time_ratio: float | None  # of the time that those trips took to the usual time
    place: PlaceScore | None
    located_share: float | None = None  # this and the signs are not for a run
    signs: Sequence[Sign] = ()


def month_of(shift: Shift) -> str:
    return f"{shift.day:%Y-%m}" if shift.day else UNDATED


def part_of(shifts: Sequence[ScoredShift], model: Model) -> Part:
    driving = Driving.total(shift.driving for shift in shifts)
    trips = [trip for shift in shifts for trip in shift.whole_trips()]
    misses = [trip for shift in shifts for trip in shift.misses]
    return _part(trips, misses, driving.time_ratio())._replace(
        located_share=driving.located_share if model.route_map else None, signs=signs_of_staleness(model, driving)
    )


def parts_by(name_of: Callable[[ScoredShift], str], shifts: Sequence[ScoredShift], model: Model) -> dict[str, Part]:
    groups = defaultdict(list)
    for shift in shifts:
        groups[name_of(shift)].append(shift)
    return {name: part_of(groups[name], model) for name in sorted(groups)}


def parts_by_run(shifts: Sequence[ScoredShift], model: Model) -> dict[str, Part]:
    driving = Driving.total(shift.driving for shift in shifts)
    trips = [trip for shift in shifts for trip in shift.whole_trips()]
    misses = [trip for shift in shifts for trip in shift.misses]
    numbers = [run.number for run in model.route_map.runs] if model.route_map else []
    return {
        str(number): _part(
            [trip for trip in trips if trip.run == number],
            [trip for trip in misses if trip.run == number],
            driving.time_ratio(number),
        )
        for number in numbers
    }


def _part(trips: list[ScoredTrip], misses: list[Misses], time_ratio: float | None) -> Part:
    seconds = sum(trip.duration_s for trip in trips)
    accuracy = sum(trip.right_s for trip in trips) / seconds if seconds else None
    return Part(len(trips), seconds / 3600, accuracy, time_ratio, place_score(misses))
