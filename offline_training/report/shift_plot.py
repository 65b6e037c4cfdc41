"""One shift: the place, speed, snippets, class probabilities, the published class, and each trip's own class."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from firmware_bridge.atomic_file import atomic_file
from offline_training.report.style import GREY, INK, SNIPPET_COLOURS, TRIP_COLOURS, styled
from predictor.arrays import Floats, Ints
from predictor.errors import InputError
from predictor.estimator import Closed, Estimates, Status
from predictor.model import Model
from predictor.place.places import NO_RUN, Places
from predictor.spans import spans
from predictor.trip_scores import TripResult

_KINDS = ("png", "svg", "pdf")
MOST_ROWS = 86_400
_LABELLED_SHARE = 0.045  # of the width; a narrower run has no room for its number


class ShiftPlot:
    """Draws the longest of the recordings that it is shown, up to a day of it."""

    def __init__(self, path: Path) -> None:
        self._path, self._kind = path, path.suffix[1:].lower()
        if self._kind not in _KINDS:
            raise InputError(f"{path}: the plot's name must end in .png, .svg or .pdf")
        self._blocks: list[Estimates] = []
        self._rows = self._longest_rows = self._recordings = 0

    def add(self, estimates: Estimates) -> None:
        if self._rows < MOST_ROWS:
            self._blocks.append(estimates)
        self._rows += len(estimates)

    def end_recording(self, name: str, trips: list[TripResult]) -> None:
        self._recordings += self._rows > 0
        if self._rows > self._longest_rows:
            self._longest_rows, self._longest = self._rows, (name, self._blocks, trips)
        self._blocks, self._rows = [], 0

    def save(self, model: Model) -> None:
        name, blocks, results = self._longest
        trips = [Closed(result.segment, result.true_class) for result in results]
        title = Path(name).name.encode(errors="replace").decode()
        if self._recordings > 1:
            title += f", the longest of {self._recordings} recordings"
        if sum(map(len, blocks)) < self._longest_rows:
            title += ", its beginning"
        with styled(), atomic_file(self._path) as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the font may lack a letter of the name
            figure = shift_figure(blocks, trips, [snippet for result in results for snippet in result.snippets], model)
            figure.suptitle(title, x=0.01, ha="left", fontsize=10)
            figure.savefig(file, format=self._kind)


def shift_figure(
    blocks: Sequence[Estimates], trips: Sequence[Closed], snippets: Sequence[Closed], model: Model
) -> Figure:
    """Time runs by rows, so a hole is drawn no longer than it takes to close a trip."""
    second = np.concatenate([block.samples.second for block in blocks])
    minutes, published = np.arange(len(second)) / 60, np.concatenate([block.trip_class for block in blocks])
    heights = [6, 8, 1, 6, 1, 1] if model.route_map else [8, 1, 6, 1, 1]
    figure = Figure((10, 0.28 * sum(heights)))
    *above, speed, of_snippets, belief, of_published, of_trips = figure.subplots(
        len(heights), sharex=True, height_ratios=heights
    )
    if above:
        _distance_to_go(above[0], minutes, [block.places for block in blocks if block.places])

    speed.plot(minutes, np.concatenate([block.samples.speed_kmh for block in blocks]), color=INK, linewidth=0.45)
    speed.set(ylabel="speed (km/h)", ylim=(0, None), xlim=(0, len(second) / 60))
    probabilities = np.nan_to_num(np.concatenate([block.probabilities for block in blocks]))
    belief.stackplot(minutes, 100 * probabilities.T, colors=TRIP_COLOURS, linewidth=0, rasterized=True)
    belief.set(ylabel="probability (%)", ylim=(0, 100))
    unfamiliar = np.concatenate([block.status for block in blocks]) == Status.UNFAMILIAR
    _strip(of_snippets, "snippets", _segment_classes(second, snippets), SNIPPET_COLOURS)
    _strip(of_published, "published", np.where(unfamiliar, len(TRIP_COLOURS) + 1, published), (*TRIP_COLOURS, GREY))
    _strip(of_trips, "turned out", _segment_classes(second, trips), TRIP_COLOURS)
    of_trips.set_xlabel("time (min)")

    keys = [Patch(color=TRIP_COLOURS[n], label=f"trip class {n + 1}") for n in range(len(model.trips))]
    if unfamiliar.any():
        keys.append(Patch(color=GREY, label="unfamiliar"))
    keys += [Patch(color=SNIPPET_COLOURS[n], label=f"snippet class {n + 1}") for n in range(len(model.snippets))]
    figure.legend(
        handles=keys, loc="outside lower center", ncols=min(len(keys), 7), handlelength=1.2, columnspacing=1.2
    )
    figure.align_ylabels([*above, speed, belief])
    return figure


def _distance_to_go(plot: Axes, minutes: Floats, places: Sequence[Places]) -> None:
    """A slope for each run, with its number. Where there is none, the bus was not located."""
    run = np.concatenate([each.run for each in places])
    to_go_km = np.concatenate([each.to_terminal_m for each in places]) / 1000
    for rows in spans(run):
        if run[rows.start] != NO_RUN:
            plot.fill_between(minutes[rows], to_go_km[rows], color=GREY, alpha=0.2, linewidth=0)
            plot.plot(minutes[rows], to_go_km[rows], color=INK, linewidth=1.1)
            if rows.stop - rows.start > _LABELLED_SHARE * len(run):
                corner = (minutes[rows.start], 0)
                plot.annotate(f"run {run[rows.start]}", corner, (4, 4), textcoords="offset points", color=INK)
    plot.set(ylabel="to terminal (km)", ylim=(0, None))


def _starts(second: Ints, segments: Sequence[Closed]) -> Ints:
    return second.searchsorted([segment.first_s for segment, _ in segments])


def _segment_classes(second: Ints, segments: Sequence[Closed]) -> Ints:
    classes = np.zeros(len(second), np.int8)
    for start, (segment, true_class) in zip(_starts(second, segments), segments, strict=True):
        classes[start : start + segment.duration_s] = true_class
    return classes


def _strip(plot: Axes, name: str, classes: Ints, colours: Sequence[str]) -> None:
    stretches = list(spans(classes))
    for number, colour in enumerate(colours, 1):
        bars = [(rows.start / 60, (rows.stop - rows.start) / 60) for rows in stretches if classes[rows.start] == number]
        plot.broken_barh(bars, (0, 1), color=colour, linewidth=0)
    plot.set_yticks([0.5], [name])
    plot.set_ylim(0, 1)
    plot.tick_params(left=False, bottom=False)
    plot.spines[:].set_visible(False)
