"""Version 1 of the saved state was nested lists. This gives each place the name that it has in version 2."""

from typing import Any

import numpy as np

from predictor.formats.by_name import stored


def to_version_2(content: list[Any]) -> dict[str, Any]:
    boot_id, identity, second, (estimator, (runs,), recent, last_trip) = content
    tracker = {
        "estimator": _estimator(*estimator),
        "scorer": {"runs": runs},
        "recent": recent,
        "last_trip": _segment(last_trip),
    }
    return {"boot_id": boot_id, "identity": identity, "second": second, "tracker": tracker}


def _estimator(*parts: Any) -> dict[str, Any]:
    cutter, (prior, belief), forecaster, (fast_s, strange), so_far, snippet_class, in_trip = parts
    return {
        "cutter": _cutter(*cutter),
        "filter": {"prior": _array(prior), "belief": _array(belief)},
        "forecaster": _forecaster(*forecaster),
        "watch": {"fast_s": fast_s, "strange": strange},
        "so_far": so_far,
        "snippet_class": snippet_class,
        "in_trip": in_trip,
    }


def _cutter(*parts: Any) -> dict[str, Any]:
    (speed, sender, idle), snippet, trip, rest, moved_s, cut_off = parts
    return {
        "previous": {"speed": speed, "sender": sender, "idle": idle},
        "snippet": _segment(snippet),
        "trip": _segment(trip),
        "rest": rest,
        "moved_s": moved_s,
        "cut_off": cut_off,
    }


def _forecaster(*parts: Any) -> dict[str, Any]:
    history, first_s, misfit, (index, regret_s) = parts
    return {
        "history": _history(*history),
        "first_s": first_s,
        "misfit": _array(misfit),
        "steady": {"index": index, "regret_s": regret_s},
    }


def _history(*parts: Any) -> dict[str, Any]:
    deviation, weight, last_deviation, predecessor, first_s, last_s = parts
    return {
        "deviation": _array(deviation),
        "weight": _array(weight),
        "last_deviation": _array(last_deviation),
        "predecessor": predecessor,
        "first_s": first_s,
        "last_s": last_s,
    }


def _segment(segment: list[Any] | None) -> dict[str, Any] | None:
    if segment is None:
        return None
    return dict(zip(("first_s", "last_s", "sums", "partial"), segment, strict=True))


def _array(values: list[Any]) -> Any:
    return stored(np.array(values, np.float64))
