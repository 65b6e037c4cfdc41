"""The look that all figures share."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predictor.statistics import RATIOS

# Okabe and Ito's colours for trip classes, and Paul Tol's muted ones for snippet classes: both are colour-blind safe.
TRIP_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7")
SNIPPET_COLOURS = ("#332288", "#DDCC77", "#88CCEE", "#882255")
INK, GREY = "#1c2330", "#8a919c"
NARROW, WIDE = (4.4, 3.1), (10.0, 3.0)  # inches
_SETTINGS = {
    "font.size": 9.5,
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # a file name may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "tripcast",
    "savefig.dpi": 160,
}


class Picture(NamedTuple):
    caption: str
    address: str  # a data: URL
    wide: bool


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        yield


def axes(x_label: str, y_label: str, size: tuple[float, float] = NARROW) -> Axes:
    return Figure(size).add_subplot(xlabel=x_label, ylabel=y_label)


def legend_above(plot: Axes, columns: int = 4) -> None:
    plot.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2, columnspacing=1, handlelength=1.2
    )


def picture(drawn: Axes | Figure, caption: str) -> Picture:
    figure, svg = drawn.get_figure(root=True), io.BytesIO()
    assert figure
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    address = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    return Picture(caption, address, figure.get_figwidth() > NARROW[0])


def words(statistic: str) -> str:
    return statistic.replace("_", " ").replace("rms", "RMS").replace("pke", "PKE")


def label(statistic: str) -> str:
    return f"{words(statistic)} ({RATIOS[statistic].unit or 'of the time'})"
