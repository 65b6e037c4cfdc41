"""What a model was trained on, and whether given logs were part of it."""

import math
import zlib
from collections.abc import Sequence

from offline_training.shifts import Shift, Trip
from predictor.model import TrainingData

_MOST_FINGERPRINTS = 300  # five bytes each


def training_data(shifts: Sequence[Shift], trips: int, snippets: int, class_shares: list[float]) -> TrainingData:
    days = sorted(shift.day.isoformat() for shift in shifts if shift.day) or [""]
    hours = round(math.fsum(shift.hours for shift in shifts), 1)
    longest = (max(shift.trips, key=lambda trip: trip.segment.duration_s) for shift in shifts)
    fingerprints = sorted({_fingerprint(trip) for trip in longest})[:_MOST_FINGERPRINTS]
    return TrainingData(hours, len(shifts), trips, snippets, days[0], days[-1], class_shares, fingerprints)


def overlap(shifts: Sequence[Shift], data: TrainingData) -> str | None:
    """A warning if the shifts were trained on, or may have been."""
    known = set(data.fingerprints)
    seen = sum(any(_fingerprint(trip) in known for trip in shift.trips) for shift in shifts)
    if seen:
        return (
            f"These logs overlap the training data: at least {seen} of their {len(shifts)} shifts were trained on, "
            "so the figures flatter the model. Score it on other days."
        )
    within = sum(
        shift.day is not None and data.first_date <= shift.day.isoformat() <= data.last_date for shift in shifts
    )
    if within:
        return (
            f"These logs overlap the training data's dates ({data.first_date} to {data.last_date}) in {within} of "
            f"{len(shifts)} shifts, though none was recognised as trained on. Later days are a harder test."
        )
    return None


def _fingerprint(trip: Trip) -> int:
    return zlib.crc32(repr(trip.segment.sums).encode())
