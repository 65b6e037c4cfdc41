"""Units of speed and of power, as DBC files, table headers and users spell them."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from predictor.errors import InputError

_PER_SECOND = r"(?: ?/ ?| per | )s(?:ec(?:ond)?)?(?![/^²2]| 2| squared)"  # "ms" is a time, and m/s² an acceleration
_FOREIGN_UNIT = re.compile(r"\b(rpm|hp|mw|\w+ ?/ ?(s|sec|min|h|hr))\b|%")
_FRACTION_OF_A_UNIT = r"\b(?:0[.,]\d+|1/\d+) ?"  # as in 0.1 km/h


class Unit(NamedTuple):
    factor: float  # to km/h, or to kW
    spelling: str


@dataclass(frozen=True)
class Quantity:
    name: str
    words: str  # that a signal's name may hold
    units: dict[str, Unit]
    usual_units: str
    signal_option: str
    least_maximum: float  # in km/h or kW; a DBC range that ends below it is a placeholder, such as 0 to 1

    def unit_in(self, text: str) -> str | None:
        """The unit that the text names, as in "kph", "Speed (mph)", "speed_mps" or "cycMps"."""
        words = _spaced(text)
        return next((name for name, unit in self.units.items() if re.search(rf"\b(?:{unit.spelling})\b", words)), None)

    def given_unit(self, text: str | None) -> str | None:
        """The unit that an option names."""
        if text is not None and not self.unit_in(text):
            raise InputError(f"unknown unit of {self.name} '{text}'; give {self.usual_units}")
        return text and self.unit_in(text)

    def agreed_unit(self, what: str, label: str, given: str | None) -> str:
        """The unit that a file's label states, or else the user's. One option serves many files, and overrides none."""
        stated, option = self.unit_in(label), f"--{self.name}-unit"
        if stated:
            foreign = re.search(f"{_FRACTION_OF_A_UNIT}(?:{self.units[stated].spelling})", _spaced(label))
        else:
            foreign = _FOREIGN_UNIT.search(_spaced(label))
        if foreign:
            raise InputError(f"{what} is in {foreign[0]}; convert it to {self.usual_units}, or name another")
        if stated and given not in (None, stated):
            remedy = "leave the option out, or correct the file"
            raise InputError(f"{what} is in {stated}, but {option} says {given}; {remedy}")
        if unit := stated or given:
            return unit
        raise InputError(f"{what} does not state {self.usual_units}; if its unit is one of them, add {option}")


SPEED = Quantity(
    "speed",
    "speed|spd|veloc",
    {
        "km/h": Unit(1.0, r"(?:km|kilomet(?:er|re)s?) ?(?:/|p|per)? ?h(?:r|our)?|kph"),
        "mph": Unit(1.609344, r"mph|mi(?:les)? ?(?:/|per)? ?h(?:r|our)?"),
        "m/s": Unit(3.6, rf"mps|m(?:et(?:er|re)s?)?{_PER_SECOND}"),
        "cm/s": Unit(0.036, rf"cm{_PER_SECOND}"),
        "mm/s": Unit(0.0036, rf"mm{_PER_SECOND}"),
        "ft/s": Unit(1.09728, rf"ft?ps|(?:ft|feet){_PER_SECOND}"),
        "knots": Unit(1.852, r"knots?|kts?|kn"),
    },
    usual_units="km/h, m/s or mph",
    signal_option="--signal",
    least_maximum=40,
)
POWER = Quantity(
    "power",
    "power|pwr",
    {"kW": Unit(1.0, r"(?:kw|kilowatts?)(?! h\b)"), "W": Unit(0.001, r"(?:w|watts?)(?! h\b)")},
    usual_units="W or kW",
    signal_option="--power-signal",
    least_maximum=20,
)


def _spaced(text: str) -> str:
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_-]", " ", text).lower()
