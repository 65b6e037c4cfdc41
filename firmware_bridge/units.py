"""Units of speed, as DBC files, table headers and users spell them."""

KMH_PER_UNIT = {"km/h": 1.0, "m/s": 3.6, "mph": 1.609344}
_SPELLINGS = {"kph": "km/h", "kmh": "km/h", "km/hr": "km/h", "kmph": "km/h", "mps": "m/s"}


def unit_named(text: str) -> str | None:
    """The key of KMH_PER_UNIT that the text stands for."""
    spelling = text.strip().lower()
    unit = _SPELLINGS.get(spelling, spelling)
    return unit if unit in KMH_PER_UNIT else None
