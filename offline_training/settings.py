"""What the user chooses for a training run."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from predictor.errors import InputError
from predictor.model import MAX_CALIBRATION_ID, MAX_CLASSES, MIN_CLASSES, Model
from predictor.statistics import STATISTICS
from predictor.thresholds import Thresholds

PAPER, PCA = "paper", "pca"
PAPER_TRIP_FEATURES = ("idle_share", "mean_speed", "mean_running_speed")
PAPER_SNIPPET_FEATURES = ("accelerating_share", "decelerating_share", "cruising_share")


@dataclass(frozen=True)
class Settings:
    """Features are "paper", "pca", or names of statistics with commas between them."""

    features: str = PAPER
    snippet_features: str | None = None  # by default "pca" if `features` is, and otherwise "paper"
    trip_classes: int = 3
    snippet_classes: int = 3
    seed: int = 0
    no_map: bool = False
    calibration_id: int | None = None  # by default from the classes
    thresholds: Thresholds = field(default_factory=Thresholds)
    keep: Model | None = None  # whose classes and run numbers stay; `settings_from` makes the rest agree with it

    def __post_init__(self) -> None:
        for name, value, lowest, highest in (
            ("the number of trip classes", self.trip_classes, MIN_CLASSES, MAX_CLASSES),
            ("the number of snippet classes", self.snippet_classes, MIN_CLASSES, MAX_CLASSES),
            ("the seed", self.seed, 0, 2**32 - 1),
            ("the calibration id", self.calibration_id or 0, 0, MAX_CALIBRATION_ID),
        ):
            if not lowest <= value <= highest:
                raise InputError(f"{name} is {value}; it must be from {lowest} to {highest}")
        self.feature_names()

    def feature_names(self) -> tuple[tuple[str, ...] | None, tuple[str, ...] | None]:
        """For trips and for snippets; None where PCA is to choose."""
        snippet_features = self.snippet_features or (PCA if self.features == PCA else PAPER)
        return _names(self.features, PAPER_TRIP_FEATURES), _names(snippet_features, PAPER_SNIPPET_FEATURES)


# What the user can state by name, on the command line or as a keyword.
OPTION_TYPES = {
    option.name: option.type
    for option in (*fields(Settings), *fields(Thresholds))
    if option.name not in ("thresholds", "keep")
}


def settings_from(given: Mapping[str, Any], keep: Model | None = None) -> Settings:
    """From the settings and thresholds that the user stated, by name. A kept model decides those of its classes."""
    chosen = dict(given)
    if keep:
        kept = _decided_by(keep)
        for name, value in kept.items():
            if name in given and not _agrees(name, given[name], value):
                option = f"--{name.replace('_', '-')}"
                raise InputError(
                    f"{option} {given[name]} contradicts the kept model, which has {value}; drop {option}, or --keep"
                )
        chosen |= kept
    limits = {limit.name: chosen.pop(limit.name) for limit in fields(Thresholds) if limit.name in chosen}
    return Settings(**chosen, thresholds=Thresholds(**limits), keep=keep)


def _decided_by(model: Model) -> dict[str, Any]:
    return {
        "features": ",".join(model.trips.features),
        "snippet_features": ",".join(model.snippets.features),
        "trip_classes": len(model.trips),
        "snippet_classes": len(model.snippets),
        "calibration_id": model.calibration_id,
        **asdict(model.thresholds),
    }


def _agrees(name: str, given: Any, kept: Any) -> bool:
    paper = {"features": PAPER_TRIP_FEATURES, "snippet_features": PAPER_SNIPPET_FEATURES}
    if name in paper:
        return set(_names(given, paper[name]) or ()) == set(kept.split(","))
    return bool(given == kept)


def _names(choice: str, paper: tuple[str, ...]) -> tuple[str, ...] | None:
    if choice in (PAPER, PCA):
        return paper if choice == PAPER else None
    names = tuple(dict.fromkeys(name.strip().lower() for name in choice.split(",")))
    for name in names:
        if name not in STATISTICS:
            raise InputError(f"unknown feature '{name}'; give paper, pca, or a list from: {', '.join(STATISTICS)}")
    return names
