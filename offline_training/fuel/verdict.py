"""A calibration in words and tables. The terminal and the report both show these."""

from offline_training.evaluate.scores import MIN_SHIFTS_FOR_INTERVAL
from offline_training.fuel.gains import Gains
from offline_training.fuel.plant import KJ_PER_KWH, plant_of
from offline_training.fuel.results import Calibration, Outcome, Part
from offline_training.fuel.strategies import Strategy

NAMES = {
    Strategy.RULES: "rules",
    Strategy.BASELINE: "adaptive ECMS (baseline)",
    Strategy.BY_CLASS: "by class",
    Strategy.BY_TRUE_CLASS: "by true class",
    Strategy.WITH_TARGET: "with the charge target",
    Strategy.OPTIMUM: "optimum",
}
TUNING_NOISE = 0.002  # tuning again with another seed moves a saving by up to this, which no interval by shift shows


def basis(calibration: Calibration) -> str:
    tuning, scoring, vehicle = calibration.tuning, calibration.scoring, calibration.vehicle
    sentences = [f"Tuned on {_described(tuning)}. Scored on {scoring.description}: {_described(scoring)}."]
    if not (tuning.measured and scoring.measured):
        sentences.append("Road load is computed from speed as if on the flat: hills are missing.")
    if calibration.model.route_map:
        sentences.append(f"The bus was located in {scoring.located_share:z.0%} of the scored seconds.")
    elif vehicle.charging:
        sentences.append("Without a map no run is known, so the bus charges in every layover between trips.")
    return " ".join([*sentences, "All fuel figures are simulated."])


def of_target(calibration: Calibration) -> str:
    outcomes = calibration.outcomes
    room = f"The baseline burns {outcomes[Strategy.BASELINE].over_optimum:z.1%} more than the optimum"
    if not calibration.model.route_map:
        return f"The model has no map, so there is no charge target. {room}."
    if Strategy.WITH_TARGET not in outcomes:
        return f"The logs cover none of the model's runs, so there is no charge target. {room}."
    outcome = outcomes[Strategy.WITH_TARGET]
    return f"{judged('The charge target', outcome)} {room}, and with the target {outcome.over_optimum:z.1%} more."


def of_class(calibration: Calibration) -> str:
    published, true = (calibration.outcomes[each] for each in (Strategy.BY_CLASS, Strategy.BY_TRUE_CLASS))
    return f"{judged('The trip class', published)} {judged('Known in advance, the class', true)}"


def judged(subject: str, outcome: Outcome) -> str:
    saving, interval = outcome.saving, outcome.saving_interval
    if interval is None:
        too_few = f"under {MIN_SHIFTS_FOR_INTERVAL} scored shifts"
        return f"{subject} shows a saving of {saving:z.2%}, which cannot be told from zero with {too_few}."
    spread = f"95% interval {_interval(outcome)}"
    nothing = f"{subject} saves nothing measurable: {saving:z.2%} ({spread}) cannot be told from zero"
    if interval.low <= 0 <= interval.high:
        return f"{nothing}."
    if abs(saving) < TUNING_NOISE:
        return f"{nothing}, as tuning with another seed can move it by {TUNING_NOISE:.1%}."
    if saving < 0:
        return f"{subject} costs fuel: its saving is {saving:z.2%} ({spread})."
    return f"{subject} saves {saving:z.2%} of the baseline's fuel ({spread})."


def fuel_table(calibration: Calibration) -> list[list[str]]:
    rows = [["", "l/100 km", "saving", "95% interval", "over optimum", "starts/h", "storage", "unmet", "grid"]]
    for strategy, outcome in calibration.outcomes.items():
        compared = strategy is not Strategy.BASELINE
        rows.append(
            [
                NAMES[strategy],
                f"{outcome.litres_per_100_km:z.2f}",
                f"{outcome.saving:z.2%}" if compared else "-",
                _interval(outcome) if compared else "-",
                f"{outcome.over_optimum:z.2%}",
                f"{outcome.starts_per_h:.1f}",
                f"{outcome.throughput_kwh_per_100_km:.1f}",
                f"{outcome.unmet_kwh_per_100_km:z.2f}",
                f"{outcome.grid_kwh_per_100_km:.1f}",
            ]
        )
    return rows if calibration.vehicle.charging else [row[:-1] for row in rows]


def fuel_caption(calibration: Calibration) -> str:
    energies = "storage throughput and unmet demand"
    if calibration.vehicle.charging:
        energies = "storage throughput, unmet demand and grid energy"
    return f"Fuel on the scored shifts, with {energies} in kWh/100 km"


def gains_table(calibration: Calibration) -> list[list[str]]:
    sets = calibration.gains
    rows = [["", *(name.replace("_", " ") for name in sets)]]
    return rows + [[name, *(f"{getattr(gains, name):.4f}" for gains in sets.values())] for name in Gains._fields]


def gains_caption(calibration: Calibration) -> str:
    plant, _ = plant_of(calibration.vehicle)
    best_g_per_kwh = plant.best_g_per_kj * KJ_PER_KWH
    return f"Gains for the ECU, with the engine's best at {plant.best_kw:g} kW and {best_g_per_kwh:.1f} g/kWh"


def _described(part: Part) -> str:
    shifts = f"{len(part.duties):,} shifts" if len(part.duties) > 1 else "one shift"
    return f"{part.hours:,.1f} h of {'measured power' if part.measured else 'road load'} in {shifts}"


def _interval(outcome: Outcome) -> str:
    interval = outcome.saving_interval
    return f"{100 * interval.low:z.2f} to {interval.high:z.2%}" if interval else "-"
