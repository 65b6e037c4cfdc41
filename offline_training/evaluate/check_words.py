"""Place, time, staleness, breakdowns and comparisons, in words and tables. `verdict.py` has those of the classes."""

from collections.abc import Mapping, Sequence

from offline_training.evaluate.arrivals import FAR_OFF_M
from offline_training.evaluate.breakdown import Part
from offline_training.evaluate.checking import Check
from offline_training.evaluate.comparison import Comparison
from offline_training.evaluate.evaluation import FUSED
from offline_training.evaluate.verdict import headline, points
from predictor.staleness import Kind

_NONE = "-"
_SIGN_NAMES = {Kind.LOCATED: "located", Kind.TERMINAL: "terminal", Kind.TIMES: "times", Kind.MIX: "mix"}


def class_words(check: Check) -> str:
    if not (evaluation := check.evaluation):
        return (
            "No trip in these logs goes from one of the model's terminals to the next, so the classes cannot be "
            "scored. If the logs are of another route, or a terminal has moved, train on logs like them; if they are "
            "short, add more. `tripcast replay` shows what they hold."
        )
    return (
        f"Scored {evaluation.trips:,} trips ({evaluation.hours:,.1f} h) in {evaluation.shifts:,} shifts"
        f"{', which overlap the training data' if check.overlap else ''}. {headline(evaluation)}"
    )


def place_words(check: Check) -> str | None:
    if not (route_map := check.model.route_map):
        return None
    located = (
        f"The bus was located in {check.overall.located_share:.1%} of the {check.km:,.0f} km driven, depot runs "
        f"included ({route_map.located_share:.1%} in training)."
    )
    if not (place := check.overall.place):
        return located
    return (
        f"{located} Against the {place.arrivals:,} arrivals that followed, the distance to the terminal was within "
        f"{place.distance_95_m:,.0f} m in 95% of the seconds, and over {FAR_OFF_M} m off in "
        f"{place.far_off_share:.2%}. The time to the terminal was off by {place.time_mean_s:,.0f} s on average, and "
        f"within {place.time_95_s:,.0f} s in 95%."
    )


def stale_words(check: Check) -> str:
    """A change in one month or one bus can be lost in the whole, so those are named too."""
    if signs := check.overall.signs:
        findings = " ".join(sign.finding for sign in signs)
        return f"The model is stale for these logs. {findings} {signs[0].advice}"
    parts = [(name, part) for name, part in (*check.by_month.items(), *check.by_folder.items()) if part.signs]
    if not parts:
        return f"These {check.km:,.0f} km show no sign that the model is stale."
    name, part = parts[-1]
    findings = " ".join(sign.finding for sign in part.signs)
    return (
        f"The model fits these logs as a whole, but not {', '.join(name for name, _ in parts)}. "
        f"In {name}: {findings} {part.signs[0].advice}"
    )


def part_table(parts: Mapping[str, Part]) -> list[list[str]]:
    """A column that no part has a figure for is left out."""
    return _filled(list(parts), [_cells(part) for part in parts.values()])


def comparison_table(comparison: Comparison, names: Sequence[str]) -> list[list[str]]:
    checks = comparison.first, comparison.second
    rows = _filled(names, [_cells(check.overall) | _class_cells(check) for check in checks])
    return [list(column) for column in zip(*rows, strict=True)]


def comparison_words(comparison: Comparison) -> str:
    lead, interval = comparison.lead, comparison.lead_interval()
    if lead is None:
        return "The classes cannot be compared, as a model finds no whole trip in these logs."
    words = (
        f"The second model's accuracy is {100 * abs(lead):.1f} points {'below' if lead < 0 else 'above'} the first's"
    )
    if interval is None:
        words += ". To tell that from chance takes three shifts, and models with the same thresholds."
    elif interval.low <= 0 <= interval.high:
        words += f", which may be chance (95% interval of its lead: {points(interval)})."
    else:
        words += f" (95% interval of its lead: {points(interval)})."
    if not comparison.same_classes:
        words += " They have different classes, so the higher figure need not be the better model."
    if bool(comparison.first.model.route_map) != bool(comparison.second.model.route_map):
        words += " Only one has a map, so they are scored on different trips."
    return words


def _cells(part: Part) -> dict[str, str]:
    place = part.place
    return {
        "trips": f"{part.trips:,}",
        "right": _share(part.accuracy),
        "located": _share(part.located_share),
        "95% within": f"{place.distance_95_m:,.0f} m" if place else _NONE,
        "time error": f"{place.time_mean_s:,.0f} s" if place else _NONE,
        "time vs training": _NONE if part.time_ratio is None else f"{part.time_ratio - 1:+.1%}",
        "stale": ", ".join(dict.fromkeys(_SIGN_NAMES[sign.kind] for sign in part.signs)) or _NONE,
    }


def _class_cells(check: Check) -> dict[str, str]:
    score = check.evaluation and check.evaluation.scores[FUSED]
    return {
        "balanced": _share(score.balanced_accuracy if score else None),
        "first 5 min": _share(score.early_accuracy if score else None),
        "changes": f"{score.changes_per_trip:.2f}" if score else _NONE,
        "calibration id": f"0x{check.model.calibration_id:04X}",
    }


def _filled(names: Sequence[str], cells: Sequence[dict[str, str]]) -> list[list[str]]:
    headings = [heading for heading in cells[0] if any(row[heading] != _NONE for row in cells)]
    rows = [[name, *(row[heading] for heading in headings)] for name, row in zip(names, cells, strict=True)]
    return [["", *headings], *rows]


def _share(share: float | None) -> str:
    return _NONE if share is None else f"{share:.1%}"
