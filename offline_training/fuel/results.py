"""What a calibration found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from offline_training.evaluate.scores import MIN_SHIFTS_FOR_INTERVAL, Interval
from offline_training.fuel.duty import Duty
from offline_training.fuel.gains import Gains
from offline_training.fuel.ledger import Ledger, settle, total
from offline_training.fuel.plant import KJ_PER_KWH, S_PER_H, plant_of
from offline_training.fuel.strategies import Strategy
from offline_training.fuel.thermostat import Marks
from offline_training.fuel.vehicle import Vehicle
from predictor.arrays import Floats, Ints
from predictor.model import Model
from predictor.place.places import NO_RUN

_RESAMPLES = 2000
_LEAST_FUEL_G = 1.0  # so that a bus that never needs its engine saves nothing, instead of 0 / 0


class Part(NamedTuple):
    """The shifts that were tuned on, or scored on."""

    duties: list[Duty]
    measured: bool  # or else the demand is road load on the flat
    description: str = ""

    @property
    def hours(self) -> float:
        return sum(map(len, self.duties)) / S_PER_H

    @property
    def located_share(self) -> float:
        return float(np.concatenate([duty.run != NO_RUN for duty in self.duties]).mean())


class Outcome(NamedTuple):
    """Of one strategy, on the scored shifts."""

    litres_per_100_km: float
    saving: float  # as a share of the baseline's fuel
    saving_interval: Interval | None  # None with too few shifts
    over_optimum: float  # as a share of its fuel
    starts_per_h: float
    throughput_kwh_per_100_km: float
    unmet_kwh_per_100_km: float
    grid_kwh_per_100_km: float


@dataclass(frozen=True, eq=False)
class Calibration:
    model: Model  # with the new charge plan, or with none if the logs allow none
    vehicle: Vehicle
    tuning: Part
    scoring: Part
    numbers: dict[Strategy, Floats]  # as tuned
    points: dict[Strategy, list[Ints]]  # the engine's, in each scored shift

    @cached_property
    def ledgers(self) -> dict[Strategy, list[Ledger]]:
        plant, table = plant_of(self.vehicle)
        return {
            strategy: [settle(plant, table, *driven) for driven in zip(self.scoring.duties, points, strict=True)]
            for strategy, points in self.points.items()
        }

    @cached_property
    def outcomes(self) -> dict[Strategy, Outcome]:
        return {strategy: self._outcome(strategy) for strategy in self.points}

    @property
    def gains(self) -> dict[str, Gains]:
        """The sets that an ECU can use: "baseline", "with_target" if there is a plan, and "class_1" onwards."""
        sets = {"baseline": self.numbers[Strategy.BASELINE][0]}
        if Strategy.WITH_TARGET in self.numbers:
            sets["with_target"] = self.numbers[Strategy.WITH_TARGET][1]
        for number, gains in enumerate(self.numbers[Strategy.BY_CLASS][1:], 1):
            sets[f"class_{number}"] = gains
        return {name: Gains(*gains.tolist()) for name, gains in sets.items()}

    def figures(self) -> dict[str, Any]:
        """Everything as plain values, as `--json` prints it."""
        plant, _ = plant_of(self.vehicle)
        return {
            "simulated": True,
            "calibration_id": self.model.calibration_id,
            "tuned_on": _described(self.tuning),
            "scored_on": _described(self.scoring),
            "planned_runs": sorted(self.model.charge_plan.percent) if self.model.charge_plan else [],
            "strategies": {strategy.value: outcome._asdict() for strategy, outcome in self.outcomes.items()},
            "engine": {"best_kw": float(plant.best_kw), "best_g_per_kwh": float(plant.best_g_per_kj) * KJ_PER_KWH},
            "gains": {name: gains._asdict() for name, gains in self.gains.items()},
            "rules": Marks(*self.numbers[Strategy.RULES].tolist())._asdict(),
        }

    def _outcome(self, strategy: Strategy) -> Outcome:
        fuel_g, baseline_g, optimum_g = (
            np.array([ledger.fuel_g for ledger in self.ledgers[each]])
            for each in (strategy, Strategy.BASELINE, Strategy.OPTIMUM)
        )
        whole, interval = total(self.ledgers[strategy]), None
        if len(fuel_g) >= MIN_SHIFTS_FOR_INTERVAL:
            drawn = np.random.default_rng(0).integers(len(fuel_g), size=(_RESAMPLES, len(fuel_g)))
            savings = _share_of(baseline_g[drawn], (baseline_g - fuel_g)[drawn])
            interval = Interval(*np.quantile(savings, [0.025, 0.975]).tolist())
        per_100_km = 100_000 / whole.distance_m
        return Outcome(
            litres_per_100_km=whole.fuel_g / self.vehicle.engine.fuel_g_per_l * per_100_km,
            saving=float(_share_of(baseline_g, baseline_g - fuel_g)),
            saving_interval=interval,
            over_optimum=float(_share_of(optimum_g, fuel_g - optimum_g)),
            starts_per_h=whole.starts / whole.seconds * S_PER_H,
            throughput_kwh_per_100_km=whole.throughput_kj / KJ_PER_KWH * per_100_km,
            unmet_kwh_per_100_km=whole.unmet_kj / KJ_PER_KWH * per_100_km,
            grid_kwh_per_100_km=whole.grid_kj / KJ_PER_KWH * per_100_km,
        )


def _share_of(fuel_g: Floats, part_g: Floats) -> Floats:
    """Both are summed over their last axis, the shifts."""
    share: Floats = part_g.sum(axis=-1) / np.maximum(fuel_g.sum(axis=-1), _LEAST_FUEL_G)
    return share


def _described(part: Part) -> dict[str, Any]:
    return {
        "shifts": len(part.duties),
        "hours": part.hours,
        "demand": "measured" if part.measured else "road_load",
        "located_share": part.located_share,
    }
