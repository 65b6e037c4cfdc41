"""Units of speed, as DBC files, table headers and users spell them."""

import re

from predictor.errors import InputError

KMH_PER_UNIT = {"km/h": 1.0, "m/s": 3.6, "mph": 1.609344}
_SPELLINGS = {
    "km/h": r"(?:km|kilomet(?:er|re)s?) ?(?:/|p|per)? ?h(?:r|our)?|kph",
    "mph": r"mph|mi(?:les)? ?(?:/|per)? ?h(?:r|our)?",
    # "ms" alone is a time, and m/s² an acceleration.
    "m/s": r"mps|m(?:et(?:er|re)s?)?(?: ?/ ?| per | )s(?:ec(?:ond)?)?(?![/^²2]| 2| squared)",
}


def unit_in(text: str) -> str | None:
    """The key of KMH_PER_UNIT that the text names, as in "kph", "Speed (mph)", "speed_mps" or "cycMps"."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_-]", " ", text).lower()
    return next((unit for unit, spelling in _SPELLINGS.items() if re.search(rf"\b(?:{spelling})\b", words)), None)


def agreed_unit(what: str, label: str, given: str | None) -> str | None:
    """The unit that a file's label states, or else the user's. One option serves many files, so it overrides none."""
    stated = unit_in(label)
    if stated and given not in (None, stated):
        remedy = "leave the option out, or correct the file"
        raise InputError(f"{what} is in {stated}, but --speed-unit says {given}; {remedy}")
    return stated or given
