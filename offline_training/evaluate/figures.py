"""Scores as plain data. docs/checking.md describes the keys, and programs rely on them."""

from typing import Any

from offline_training.evaluate.breakdown import Part
from offline_training.evaluate.evaluation import FUSED, Evaluation
from offline_training.evaluate.scores import Interval, Score


def class_figures(evaluation: Evaluation | None) -> dict[str, Any]:
    """The same keys with and without a whole trip."""
    scores = evaluation.scores if evaluation else {}
    bins = evaluation.calibration.bins if evaluation else []
    return {
        "shifts": evaluation.shifts if evaluation else 0,
        "predictors": {name: _score_figures(score, scores[FUSED]) for name, score in scores.items()},
        "best_baseline": evaluation and evaluation.best_baseline,
        "calibration_error": evaluation and evaluation.calibration.error,
        "calibration": [{"seconds": seconds, "stated": stated, "right": right} for seconds, stated, right in bins],
        "unfamiliar_share": evaluation and evaluation.unfamiliar_share,
        "all_changes_per_trip": evaluation and evaluation.all_changes_per_trip,
    }


def part_figures(part: Part) -> dict[str, Any]:
    return {
        "trips": part.trips,
        "hours": part.hours,
        "accuracy": part.accuracy,
        "time_ratio": part.time_ratio,
        "located_share": part.located_share,
        "place": part.place._asdict() if part.place else None,
        "stale": [{"sign": sign.kind.value, "finding": sign.finding, "advice": sign.advice} for sign in part.signs],
    }


def interval_figures(interval: Interval | None) -> list[float] | None:
    return list(interval) if interval else None


def _score_figures(score: Score, fused: Score) -> dict[str, Any]:
    return {
        "accuracy": score.accuracy,
        "interval": interval_figures(score.interval()),
        "fused_lead_interval": interval_figures(fused.interval(minus=score)),
        "balanced_accuracy": score.balanced_accuracy,
        "first_5_minutes": score.early_accuracy,
        "quarters": score.along(4).tolist(),
        "changes_per_trip": score.changes_per_trip,
        "confusion_s": score.confusion[:, 1:].tolist(),
    }
