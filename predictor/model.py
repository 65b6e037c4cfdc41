"""Everything that training learns."""

from dataclasses import dataclass

from predictor.arrays import Floats
from predictor.classes import Classes
from predictor.familiarity import Familiar
from predictor.fused.forecast import Forecast
from predictor.place.charge_plan import ChargePlan
from predictor.place.route_map import RouteMap
from predictor.thresholds import Thresholds

MIN_CLASSES = 2
MAX_CLASSES = 4  # the published frame has four probabilities
MAX_CALIBRATION_ID = 0xFFFF


@dataclass(frozen=True)
class TrainingData:
    """What a model was trained on."""

    hours: float
    shifts: int
    trips: int
    snippets: int
    first_date: str  # ISO 8601 in UTC; empty where the logs have no dates
    last_date: str
    class_shares: list[float]  # of the time in trips
    fingerprints: list[int]  # of some trips, to tell later whether logs were trained on

    def __str__(self) -> str:
        dates = f", {self.first_date} to {self.last_date}" if self.first_date else ""
        return f"{self.hours:,} h in {self.shifts:,} shifts{dates}: {self.trips:,} trips, {self.snippets:,} snippets"


@dataclass(frozen=True, eq=False)
class Model:
    thresholds: Thresholds
    trips: Classes
    snippets: Classes
    initial: Floats  # (trip classes,)
    transition: Floats  # (trip classes, trip classes)
    emission: Floats  # (trip classes, snippet classes)
    familiar: Familiar
    forecast: Forecast
    trained_on: TrainingData
    calibration_id: int
    route_map: RouteMap | None = None
    charge_plan: ChargePlan | None = None  # only with a map
