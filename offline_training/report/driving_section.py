"""The report's view of the route: a typical shift, the idles, and the route beside standard cycles."""

import json
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from offline_training import summary
from offline_training.cycles.profile import ACCELERATION_EDGES_MPS2, SPEED_EDGES_KMH, Profile
from offline_training.report.sections import Section, Table
from offline_training.report.shift_plot import shift_figure
from offline_training.report.style import GREY, INK, Picture, axes, label, picture
from offline_training.shifts import Shift, whole_trips
from offline_training.training import Training
from predictor.estimator import Estimator
from predictor.model import Model
from predictor.sampler import STEPS_PER_KMH
from predictor.statistics import STATISTICS
from predictor.thresholds import Thresholds

STANDARD_CYCLES = Path(__file__).with_name("standard_cycles.json")
_MOST_ROWS = 6 * 3600


def standard_cycles() -> dict[str, Profile]:
    cycles = json.loads(STANDARD_CYCLES.read_text())["cycles"]
    return {name: Profile(np.array(cycle["statistics"]), np.array(cycle["seconds"])) for name, cycle in cycles.items()}


def driving_section(training: Training) -> Section:
    model = training.fit.model
    typical = sorted(training.shifts, key=lambda shift: shift.hours)[len(training.shifts) // 2]
    return Section(
        "The driving",
        [summary.trip_lengths(training)],
        [_typical_shift(typical, model), _idles(training.shifts, model.thresholds), _lengths(training.shifts)],
    )


def comparison_section(logged: Profile, compared: dict[str, Profile]) -> Section:
    profiles = {"This route": logged} | standard_cycles() | compared
    top = max(int(np.flatnonzero(profile.seconds.sum(axis=0)).max(initial=0)) for profile in profiles.values()) + 1
    rows = [
        ["", *profiles],
        *([label(name), *(f"{p.statistics[i]:.2f}" for p in profiles.values())] for i, name in enumerate(STATISTICS)),
        ["distance from the route's distribution", *(f"{logged.distance(p):.0%}" for p in profiles.values())],
    ]
    return Section(
        "The route beside standard cycles",
        [
            "A calibration that was tuned on a standard cycle suits this route only as far as the two are alike. "
            "The distance between two distributions is the share of time that would have to move to another cell "
            "to make them equal. The route's maxima are means over its trips, and layovers are left out."
        ],
        [_distribution(name, profile, top) for name, profile in profiles.items()],
        [Table("Statistics", rows)],
    )


def _typical_shift(shift: Shift, model: Model) -> Picture:
    first = max(0, shift.rows(shift.trips[0].segment).start - 60)
    last = min(shift.rows(shift.trips[-1].segment).stop + 60, first + _MOST_ROWS)
    estimator = Estimator(model)
    estimates = estimator.feed(shift.samples.take(slice(first, last)))
    trips, snippets = estimator.finish()
    figure = shift_figure([estimates], estimates.trips + trips, estimates.snippets + snippets, model)
    day = f" ({shift.day})" if shift.day else ""
    return picture(figure, f"A shift of typical length{day}, with its snippets and trips. The model was trained on it.")


def _idles(shifts: list[Shift], thresholds: Thresholds) -> Picture:
    moving = (s.samples.second[s.samples.speed >= thresholds.idle_speed_kmh * STEPS_PER_KMH] for s in shifts)
    idles_s = np.concatenate([steps[steps > 1] - 1 for steps in map(np.diff, moving)])
    edges = np.unique(np.geomspace(1, max(idles_s.max(initial=0), 3 * thresholds.trip_idle_s) + 1, 50).round()) - 0.5
    plot = axes("idle length (s)", "idles per second of length")
    plot.stairs(np.histogram(idles_s, edges)[0] / np.diff(edges), edges, fill=True, color=GREY)
    plot.set(xscale="log", yscale="log" if len(idles_s) else "linear")
    for axis in (plot.xaxis, plot.yaxis):
        axis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    limits_s = [thresholds.snippet_idle_s, thresholds.trip_idle_s]
    for limit_s in limits_s:
        plot.axvline(limit_s, color=INK, linestyle="--", linewidth=1)
    top = plot.secondary_xaxis("top")
    top.minorticks_off()
    top.set_xticks(limits_s, [f"snippet\n{limits_s[0]} s", f"trip\n{limits_s[1]} s"])
    return picture(plot, "Idle lengths, and the limits above which an idle ends a snippet and a trip.")


def _lengths(shifts: list[Shift]) -> Picture:
    plot = axes("trip length (km)", "trips")
    plot.hist([trip.segment.distance_m / 1000 for trip in whole_trips(shifts)], 60, color=GREY)
    return picture(plot, "Trip lengths. Peaks at multiples of a run are runs that a short layover has joined.")


def _distribution(name: str, profile: Profile, top: int) -> Picture:
    plot = axes("speed (km/h)", "acceleration (m/s²)")
    shares = np.ma.masked_less(100 * profile.shares[:, :top], 0.005)
    mesh = plot.pcolormesh(
        SPEED_EDGES_KMH[: top + 1],
        ACCELERATION_EDGES_MPS2,
        shares,
        cmap="Greys",
        norm=LogNorm(0.005, 30),
        rasterized=True,
    )
    plot.figure.colorbar(mesh, label="time (%)", format="%g").ax.minorticks_off()
    return picture(plot, f"{name}: speed-acceleration distribution.")
