"""One shift: speed, snippets, the class probabilities, the published class, and what each trip turned out to be."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from firmware_bridge.atomic_file import atomic_file
from offline_training.report.style import GREY, INK, SNIPPET_COLOURS, TRIP_COLOURS, styled
from predictor.arrays import Ints
from predictor.errors import InputError
from predictor.estimator import Closed, Estimates, Status
from predictor.model import Model
from predictor.trip_scores import TripResult

_KINDS = ("png", "svg", "pdf")
MOST_ROWS = 86_400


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
    figure = Figure((10, 4.8))
    speed, of_snippets, belief, of_published, of_trips = figure.subplots(5, sharex=True, height_ratios=(8, 1, 6, 1, 1))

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
    figure.align_ylabels([speed, belief])
    return figure


def _starts(second: Ints, segments: Sequence[Closed]) -> Ints:
    return second.searchsorted([segment.first_s for segment, _ in segments])


def _segment_classes(second: Ints, segments: Sequence[Closed]) -> Ints:
    classes = np.zeros(len(second), np.int8)
    for start, (segment, true_class) in zip(_starts(second, segments), segments, strict=True):
        classes[start : start + segment.duration_s] = true_class
    return classes


def _strip(plot: Axes, name: str, classes: Ints, colours: Sequence[str]) -> None:
    runs = list(pairwise([0, *(np.flatnonzero(np.diff(classes)) + 1), len(classes)]))
    for number, colour in enumerate(colours, 1):
        spans = [(start / 60, (stop - start) / 60) for start, stop in runs if classes[start] == number]
        plot.broken_barh(spans, (0, 1), color=colour, linewidth=0)
    plot.set_yticks([0.5], [name])
    plot.set_ylim(0, 1)
    plot.tick_params(left=False, bottom=False)
    plot.spines[:].set_visible(False)
