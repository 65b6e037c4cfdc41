"""The report's view of what the model gives: its matrices, its score on held-out days, and a driving cycle."""

import numpy as np

from offline_training import summary
from offline_training.cycles.cycle import build_cycle
from offline_training.cycles.pool import Pool
from offline_training.evaluate import verdict
from offline_training.evaluate.evaluation import FUSED, PREDICTORS, Evaluation
from offline_training.report.sections import Section, Table
from offline_training.report.style import GREY, INK, TRIP_COLOURS, WIDE, Picture, axes, legend_above, picture, words
from offline_training.training import Training
from predictor.arrays import Floats
from predictor.errors import InputError
from predictor.model import Model
from predictor.statistics import KMH_PER_STEP

_CYCLE_S = 1800
_STAGES = 10
_ALIKE = 0.15  # probabilities that differ by less


def matrices_section(model: Model) -> Section:
    def rows(name: str, matrix: Floats) -> list[list[str]]:
        return [[f"{name} {number}", *(f"{p:.3f}" for p in row)] for number, row in enumerate(matrix, 1)]

    def titles(name: str, count: int) -> list[str]:
        return ["", *(f"{name} {number}" for number in range(1, count + 1))]

    colours, first = TRIP_COLOURS[: len(model.trips)], ["a shift's first", *(f"{p:.3f}" for p in model.initial)]
    transition = [titles("class", len(model.trips)), *rows("after class", model.transition), first]
    emission = [titles("snippet class", len(model.snippets)), *rows("trip class", model.emission)]
    text = "Its states are the trip classes, and each snippet's class is an observation."
    if np.ptp(model.emission, axis=0).max() < _ALIKE:
        text += " The emission rows are nearly equal, so on this route a snippet's class says little about its trip."
    return Section(
        "The hidden Markov model",
        [text],
        tables=[
            Table("Transition: the next trip's class", transition, colours),
            Table("Emission: a snippet's class", emission, colours),
        ],
    )


def prediction_section(training: Training) -> Section:
    section, evaluation = (
        Section("Prediction on held-out logs", [summary.held_out(training)]),
        training.held_out.evaluation,
    )
    if evaluation:
        section.paragraphs.append(verdict.snippet_gain(evaluation))
        section.pictures += _along_the_trip(evaluation), _calibration(evaluation)
        section.tables += (
            Table(
                "Seconds right, also by quarter of the trip, and class changes per trip",
                verdict.score_table(evaluation),
            ),
            Table(
                "Confusion: what was published, by the class that the trip turned out to have",
                verdict.confusion_table(evaluation),
                TRIP_COLOURS,
            ),
        )
    return section


def cycle_section(pool: Pool, model: Model) -> Section:
    title = "A representative cycle"
    try:
        cycle = build_cycle(pool, model, _CYCLE_S, "search", 0)
    except InputError as error:
        return Section(title, [f"There is none: {error}."])
    plot, start = axes("time (s)", "speed (km/h)", WIDE), 1
    plot.plot(cycle.speed * KMH_PER_STEP, color=INK, linewidth=0.7)
    for piece in cycle.pieces:
        stop, index = start + len(pool.speeds[piece]), pool.trip_class[piece]
        plot.fill_between(range(start, stop), pool.speeds[piece] * KMH_PER_STEP, color=TRIP_COLOURS[index], linewidth=0)
        start = stop
    for index in range(len(model.trips)):
        plot.fill_between([], [], color=TRIP_COLOURS[index], label=f"from a trip of class {index + 1}")
    plot.set(xlim=(0, len(cycle.speed)), ylim=(0, None))
    legend_above(plot)
    return Section(
        title,
        [f"{cycle} The command “tripcast cycle” writes it to a file, and with --class one for each class."],
        [picture(plot, "The reconstructed cycle.")],
        [Table("Error per statistic", [[words(first), *rest] for first, *rest in cycle.table()])],
    )


def _along_the_trip(evaluation: Evaluation) -> Picture:
    plot, middles = (
        axes("part of the trip driven (% of its time)", "seconds right (%)"),
        (np.arange(_STAGES) + 0.5) * 100 / _STAGES,
    )
    for name, line in {FUSED: "-", "so_far": "--", "paper": "-.", "commonest": ":"}.items():
        colour, width = (INK, 2.2) if name == FUSED else ("#5b6370", 1.2)
        plot.plot(
            middles, 100 * evaluation.scores[name].along(_STAGES), line, color=colour, lw=width, label=PREDICTORS[name]
        )
    plot.set(xlim=(0, 100), ylim=(0, 101))
    plot.legend(loc="lower right", ncols=2)
    return picture(plot, "Accuracy along the trip.")


def _calibration(evaluation: Evaluation) -> Picture:
    plot = axes("stated probability (%)", "seconds right (%)")
    seconds, stated, right = np.array(evaluation.calibration.bins).T
    plot.plot([0, 100], [0, 100], "--", color=GREY, linewidth=1)
    plot.scatter(100 * stated, 100 * right, 10 + 400 * seconds / seconds.sum(), INK, clip_on=False)
    plot.set(xlim=(0, 100), ylim=(0, 100))
    error = evaluation.calibration.error
    return picture(plot, f"Calibration, with a dot's area for its time. The expected calibration error is {error:.3f}.")
