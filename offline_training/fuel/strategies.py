"""The strategies that are compared: what each one knows, and how it is tuned."""

from collections.abc import Callable
from enum import StrEnum
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from offline_training.fuel import ecms, thermostat
from offline_training.fuel.duty import Duty
from offline_training.fuel.ecms import LANES, Advice
from offline_training.fuel.gains import PLUG_IN, STEPS, Gains
from offline_training.fuel.plant import Plant, Table
from offline_training.fuel.tuning import Drive, Tuner
from predictor.arrays import Floats, Ints
from predictor.estimator import NO_CLASS
from predictor.place.charge_plan import ChargePlan

_TARGET_STEPS_PER_PERCENT = 2  # in the route frame
_CLASS_STEP = 0.3  # of the usual steps: the classes' gains lie near those for all
_LEAST_CLASS_SHARE = 0.05  # of the time. The gains of a rarer class would only wander, so it keeps the baseline's


class Strategy(StrEnum):
    RULES = "rules"
    BASELINE = "baseline"
    BY_CLASS = "by_class"
    BY_TRUE_CLASS = "by_true_class"
    WITH_TARGET = "with_target"
    OPTIMUM = "optimum"


class Tuned(NamedTuple):
    drive: Drive
    numbers: Floats  # the thermostat's marks, or sets of gains with the baseline's first

    def points(self, duty: Duty) -> Ints:
        return self.drive(np.repeat(self.numbers[np.newaxis], LANES, axis=0), duty)[1]


def tunings(has_plan: bool) -> int:
    """How often `tune_all` calls the tuner."""
    return 6 if has_plan else 5


def tune_all(
    tuner: Tuner, plant: Plant, table: Table, plug_in: bool, classes: int, plan: ChargePlan | None
) -> dict[Strategy, Tuned]:
    """One round of tuning without advice is common to all ECMS. Then each has a second, the baseline too."""
    signals = cache(partial(ecms.signals_of, plant, plug_in=plug_in))

    def advised(advise: Callable[[Duty], Advice]) -> Drive:
        advice = cache(advise)
        return lambda gains, duty: ecms.drive(plant, table, signals(duty), advice(duty), gains)

    def by_rules(marks: Floats, duty: Duty) -> tuple[Floats, Ints]:
        return thermostat.drive(plant, table, duty.net_kw, marks)

    def tuned(drive: Drive, first: Floats, steps: Floats) -> Tuned:
        return Tuned(drive, tuner.tune(drive, first, steps))

    steps = STEPS if plug_in else STEPS._replace(aim_per_km=0)
    unadvised, blind_steps = advised(_no_advice), np.array([steps._replace(aim_per_target=0)])
    common = tuner.tune(unadvised, np.array([PLUG_IN if plug_in else Gains()]), blind_steps)
    baseline = tuned(unadvised, common, blind_steps)
    results = {
        Strategy.RULES: tuned(by_rules, np.array(thermostat.Marks()), np.array(thermostat.STEPS)),
        Strategy.BASELINE: baseline,
    }

    # The other strategies fall back on the baseline's gains, which stay fixed.
    fixed = np.zeros_like(blind_steps)
    for strategy, advise in ((Strategy.BY_CLASS, _class_advice), (Strategy.BY_TRUE_CLASS, _true_class_advice)):
        seconds = np.sum([np.bincount(advise(duty).gain_set, minlength=1 + classes) for duty in tuner.duties], axis=0)
        own_gains = (seconds >= _LEAST_CLASS_SHARE * seconds.sum())[:, np.newaxis]
        own_gains[ecms.FALLBACK] = False
        first, class_steps = np.where(own_gains, common, baseline.numbers), own_gains * _CLASS_STEP * blind_steps
        results[strategy] = tuned(advised(advise), first, class_steps)
    if plan:
        first = np.vstack([baseline.numbers, _following(Gains(*common[0]))])
        results[Strategy.WITH_TARGET] = tuned(advised(partial(_target_advice, plan)), first, np.vstack([fixed, steps]))
    return results


def _following(gains: Gains) -> Gains:
    """Gains that aim at the target, and let it decide when the engine runs."""
    return gains._replace(
        aim=0,
        aim_per_target=1,
        aim_per_speed2=0,
        aim_per_load_8s=0,
        aim_per_load_600s=0,
        aim_per_km=0,
        start_per_gap=gains.start_per_gap - 1,
        stop_per_gap=gains.stop_per_gap - 0.5,
    )


def _no_advice(duty: Duty) -> Advice:
    return Advice.of_sets(np.full(len(duty), ecms.FALLBACK))


def _class_advice(duty: Duty) -> Advice:
    return Advice.of_sets(duty.trip_class)


def _true_class_advice(duty: Duty) -> Advice:
    return Advice.of_sets(duty.true_class)


def _target_advice(plan: ChargePlan, duty: Duty) -> Advice:
    """As an ECU has it: in the frame's steps, and only while the trip frame is usable."""
    percent = np.rint(plan.target(duty.run, duty.on_map_m) * _TARGET_STEPS_PER_PERCENT) / _TARGET_STEPS_PER_PERCENT
    usable = np.isfinite(percent) & (duty.trip_class != NO_CLASS)
    return Advice(usable.astype(np.int8), np.where(usable, percent / 100, 0).astype(np.float32))
