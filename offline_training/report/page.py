"""Puts the report together: one HTML page that needs nothing else."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from firmware_bridge.logs.findings import Findings
from firmware_bridge.printable import printable
from firmware_bridge.speed.source import InputOptions
from offline_training import summary
from offline_training.cautions import cautions
from offline_training.cycles.pool import make_pool
from offline_training.cycles.profile import Profile, profile_of
from offline_training.report.class_section import class_section
from offline_training.report.driving_section import comparison_section, driving_section
from offline_training.report.map_section import map_sections
from offline_training.report.prediction_section import cycle_section, matrices_section, prediction_section
from offline_training.report.sections import filled
from offline_training.report.separation import CLEAR, Separation, in_words, separation
from offline_training.report.style import SNIPPET_COLOURS, TRIP_COLOURS, styled
from offline_training.shifts import read_samples
from offline_training.training import Training
from predictor.errors import InputError
from predictor.thresholds import Thresholds

MOST_COMPARED = 12
_MOST_LINES = 200


def read_cycles(paths: Sequence[Path], thresholds: Thresholds) -> dict[str, Profile]:
    """Cycle files to show beside the route, by name. Their headers must state the unit."""
    if len(paths) > MOST_COMPARED:
        raise InputError(f"--compare takes at most {MOST_COMPARED} files")
    profiles = {}
    for path in paths:
        try:
            samples, *others = read_samples([path], InputOptions(), thresholds, Findings())
        except InputError as error:
            raise InputError(
                f"{str(error).partition('; add --')[0]}; --compare takes tables like time_s,speed_kmh"
            ) from error
        if others:
            raise InputError(f"{path}: --compare takes one cycle in each file")
        profiles[printable(path if path.name in profiles else path.name)] = profile_of(samples.speed, thresholds)
    return profiles


def render(training: Training, name: str, logs: Sequence[Path], compared: dict[str, Profile]) -> bytes:
    fit, model = training.fit, training.fit.model
    pool = make_pool(training.shifts, model, None)
    levels = {"trip": (fit.trips, TRIP_COLOURS), "snippet": (fit.snippets, SNIPPET_COLOURS)}
    # A kept class may have no members, and then there is nothing to measure or draw.
    apart = {level: separation(clustering) for level, (clustering, _) in levels.items() if clustering.sizes.all()}
    with styled():
        sections = [
            *map_sections(training),
            driving_section(training),
            comparison_section(pool.target, compared),
            *(
                class_section(level, clustering, apart[level], colours)
                for level, (clustering, colours) in levels.items()
                if level in apart
            ),
            matrices_section(model),
            prediction_section(training),
            cycle_section(pool, model),
        ]
    return filled(
        "page.html",
        name=name,
        model=model,
        classes=[
            (TRIP_COLOURS[index], description, in_words(apart["trip"].of_class(index)) if "trip" in apart else "")
            for index, description in enumerate(summary.class_descriptions(training))
        ],
        separation=_separation(apart),
        kept=summary.kept(training),
        cautions=cautions(training),
        map_found=summary.map_found(training),
        held_out=summary.held_out(training),
        sections=sections,
        logs=[printable(path.name or path.resolve().name) for path in logs],
        findings=training.findings,
        left_out=summary.left_out(training),
        thresholds=asdict(model.thresholds),
        most_lines=_MOST_LINES,
    )


def _separation(apart: dict[str, Separation]) -> str:
    means = {level: float(each.silhouettes.mean()) for level, each in apart.items()}
    told = [f"The {level} classes are {in_words(mean)}: mean silhouette {mean:.2f}." for level, mean in means.items()]
    return " ".join([*told, f"From {CLEAR} on they are clear."]) if told else "Not measured, as a class is empty."
