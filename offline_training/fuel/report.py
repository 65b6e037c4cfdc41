"""A calibration as one HTML page that needs nothing else."""

from dataclasses import asdict

import numpy as np
from matplotlib.figure import Figure

from firmware_bridge.printable import printable
from offline_training.fuel import verdict
from offline_training.fuel.ledger import charge_share
from offline_training.fuel.planning import STEP_M, along_runs
from offline_training.fuel.plant import plant_of
from offline_training.fuel.results import Calibration
from offline_training.fuel.strategies import Strategy
from offline_training.report.sections import Section, Table, filled
from offline_training.report.style import GREY, INK, TRIP_COLOURS, WIDE, Picture, axes, legend_above, picture, styled
from predictor.arrays import Floats

_COLOURS = {Strategy.BASELINE: TRIP_COLOURS[0], Strategy.WITH_TARGET: TRIP_COLOURS[1], Strategy.OPTIMUM: INK}
_SHOWN_S = 3600
_CHARGE = "charge (% of the window)"


def render(calibration: Calibration) -> bytes:
    plant, table = plant_of(calibration.vehicle)
    duties = calibration.scoring.duties
    charges = {
        strategy: [100 * charge_share(plant, table, *driven) for driven in zip(duties, points, strict=True)]
        for strategy, points in calibration.points.items()
        if strategy in _COLOURS
    }
    with styled():
        sections = [_fuel_section(calibration), _charge_section(calibration, charges), _gains_section(calibration)]
    return filled(
        "fuel.html",
        name=printable(calibration.vehicle.path.stem),
        calibration_id=calibration.model.calibration_id,
        of_target=verdict.of_target(calibration),
        of_class=verdict.of_class(calibration),
        basis=verdict.basis(calibration),
        sections=sections,
        vehicle={name: values for name, values in asdict(calibration.vehicle).items() if isinstance(values, dict)},
    )


def _fuel_section(calibration: Calibration) -> Section:
    plot = axes("fuel saved over the baseline (%)", "", (WIDE[0], 2.2))
    for strategy, outcome in calibration.outcomes.items():
        if strategy is not Strategy.BASELINE:
            name = verdict.NAMES[strategy]
            plot.barh(
                name, 100 * outcome.saving, 0.6, color=TRIP_COLOURS[1] if strategy is Strategy.WITH_TARGET else GREY
            )
            if outcome.saving_interval:
                plot.plot(100 * np.array(outcome.saving_interval), [name, name], "|-", color=INK, linewidth=1)
    plot.axvline(0, color=INK, linewidth=0.8)
    plot.invert_yaxis()
    introduction = (
        "The baseline is a tuned energy manager that knows charge, speed, recent demand and the distance since "
        "charging. The others add what tripcast publishes. The optimum knows the whole shift in advance, so no "
        "controller can reach it."
    )
    return Section(
        "Fuel",
        [introduction],
        [picture(plot, "The saving on the scored shifts, with its 95% interval by shift.")],
        [Table(verdict.fuel_caption(calibration), verdict.fuel_table(calibration))],
    )


def _charge_section(calibration: Calibration, charges: dict[Strategy, list[Floats]]) -> Section:
    introduction = (
        "Storage that is full on a descent wastes energy in the brakes, and storage that is empty on a climb forces "
        "the engine on. The target is a set-point: it pulls the charge up or down, and need not be reached."
    )
    paragraphs = [introduction] if calibration.model.charge_plan else []
    return Section("Charge", paragraphs, [*_run_pictures(calibration, charges), _shift_picture(calibration, charges)])


def _run_pictures(calibration: Calibration, charges: dict[Strategy, list[Floats]]) -> list[Picture]:
    route_map, plan, duties = calibration.model.route_map, calibration.model.charge_plan, calibration.scoring.duties
    if not (route_map and plan):
        return []
    means = {strategy: along_runs(route_map.runs, duties, charge) for strategy, charge in charges.items()}
    pictures = []
    for number, demand_kw in along_runs(route_map.runs, duties, [duty.demand_kw for duty in duties]).items():
        km = np.arange(len(demand_kw))[::-1] * STEP_M / 1000
        figure = Figure((WIDE[0], 4.2))
        above, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
        if number in plan.percent:
            above.plot(km, plan.percent[number], color=TRIP_COLOURS[1], alpha=0.35, linewidth=1, label="ChargeTarget")
        for strategy, by_run in means.items():
            above.plot(km, by_run[number], color=_COLOURS[strategy], label=verdict.NAMES[strategy])
        above.set(ylabel=_CHARGE, ylim=(0, 101), xlim=(0, km[0]))
        legend_above(above)
        below.fill_between(km, demand_kw, color=GREY, linewidth=0)
        below.set(xlabel=f"km along run {number}", ylabel="demand (kW)")
        pictures.append(picture(figure, f"Run {number}: the mean charge and demand over the scored shifts."))
    return pictures


def _shift_picture(calibration: Calibration, charges: dict[Strategy, list[Floats]]) -> Picture:
    middle = len(calibration.scoring.duties[0]) // 2
    rows = slice(max(middle - _SHOWN_S // 2, 0), middle + _SHOWN_S // 2)
    plot = axes("minutes", _CHARGE, WIDE)
    for strategy, (charge, *_) in charges.items():
        minutes = np.arange(len(charge))[rows] / 60
        plot.plot(minutes, charge[rows], color=_COLOURS[strategy], linewidth=1, label=verdict.NAMES[strategy])
    plot.set(ylim=(0, 101), xmargin=0)
    legend_above(plot)
    return picture(plot, "The middle of the first scored shift.")


def _gains_section(calibration: Calibration) -> Section:
    introduction = (
        "The ECU uses the gains with the target while it receives one, and the baseline's otherwise. "
        "tripcast's manual explains each gain, in docs/fuel.md, and --ecu-header writes them as C."
    )
    return Section(
        "Gains", [introduction], [], [Table(verdict.gains_caption(calibration), verdict.gains_table(calibration))]
    )
