"""An evaluation in words and tables. The terminal and the report both show these."""

from offline_training.evaluate.baselines import DEAF
from offline_training.evaluate.evaluation import FUSED, PREDICTORS, Evaluation
from offline_training.evaluate.scores import Interval

_HARDLY_EVER = 0.05  # seconds in which a class was published, for each one in which it held


def headline(evaluation: Evaluation) -> str:
    fused, best = evaluation.scores[FUSED], evaluation.scores[evaluation.best_baseline]
    lead = fused.interval(minus=best)
    faults = _faults(evaluation)
    if fused.accuracy <= best.accuracy:
        judgement = " ".join(["The model is no better than that baseline.", *faults])
    elif faults:
        judgement = " ".join(["That lead does not show a good model.", *faults])
    elif lead is None:
        judgement = "With so few shifts, the model is not shown to be better than that baseline."
    elif lead.low <= 0:
        judgement = f"The model is no better than that baseline beyond chance: its lead is {points(lead)}."
    else:
        judgement = f"The model is better by {points(lead)}."
    interval = fused.interval()
    return (
        f"The published class is right in {fused.accuracy:.1%} of the seconds"
        + (f" (95% interval {_range(interval)})" if interval else "")
        + f" and changes {fused.changes_per_trip:.1f} times a trip. The best baseline, "
        f'"{PREDICTORS[evaluation.best_baseline]}", is right in {best.accuracy:.1%} and changes '
        f"{best.changes_per_trip:.1f} times. {judgement}"
    )


def _faults(evaluation: Evaluation) -> list[str]:
    """What a good share of right seconds can hide, where one class has most of them."""
    fused, faults = evaluation.scores[FUSED], []
    held_s, published_s = fused.confusion.sum(axis=1), fused.confusion[:, 1:].sum(axis=0)
    for number, (held, published) in enumerate(zip(held_s, published_s, strict=True), 1):
        if not (held or published):
            faults.append(f"Class {number} is never published, and no trip had it, so it is untested.")
        elif published < _HARDLY_EVER * held:
            faults.append(
                f"Class {number} is {'hardly ever' if published else 'never'} published, though trips had it in "
                f"{held / held_s.sum():.1%} of the seconds."
            )
    rival = evaluation.best_balanced_baseline
    if (rivals := evaluation.scores[rival].balanced_accuracy) > fused.balanced_accuracy:
        faults.append(
            f'With each class counting alike (balanced accuracy), the model loses to "{PREDICTORS[rival]}", '
            f"by {fused.balanced_accuracy:.1%} to {rivals:.1%}."
        )
    return faults


def snippet_gain(evaluation: Evaluation) -> str:
    fused, deaf = evaluation.scores[FUSED], evaluation.scores[DEAF]
    interval = fused.interval(minus=deaf)
    gain = f"The snippet filter adds {100 * (fused.accuracy - deaf.accuracy):+.1f} points to fused"
    return f"{gain} (95% interval {points(interval)})." if interval else f"{gain}."


def score_table(evaluation: Evaluation) -> list[list[str]]:
    rows = [["", "right", "95% interval", "balanced", "first 5 min", "Q1", "Q2", "Q3", "Q4", "changes"]]
    for name, score in evaluation.scores.items():
        interval = score.interval()
        rows.append(
            [
                PREDICTORS[name],
                f"{score.accuracy:.1%}",
                _range(interval) if interval else "-",
                f"{score.balanced_accuracy:.1%}",
                f"{score.early_accuracy:.1%}",
                *(f"{accuracy:.0%}" for accuracy in score.along(4)),
                f"{score.changes_per_trip:.2f}",
            ]
        )
    return rows


def confusion_table(evaluation: Evaluation) -> list[list[str]]:
    confusion = evaluation.scores[FUSED].confusion
    rows = [["", *(f"published {number}" for number in range(1, len(confusion) + 1)), "no speed", "hours"]]
    for number, (silent, *named) in enumerate(confusion.tolist(), 1):
        total = silent + sum(named)
        rows.append([f"class {number}", *(f"{n / (total or 1):.1%}" for n in (*named, silent)), f"{total / 3600:.1f}"])
    return rows


def _range(interval: Interval) -> str:
    return f"{100 * interval.low:.1f}-{interval.high:.1%}"


def points(interval: Interval) -> str:
    return f"{100 * interval.low:.1f} to {100 * interval.high:.1f} points"
