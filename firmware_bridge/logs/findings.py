"""What reading logs found, besides the speed."""

from collections import Counter
from dataclasses import dataclass, field

from predictor.errors import InputError


class Unusable(InputError):
    """No option would get speed from this file. In a folder it is passed over."""


@dataclass
class Tally:
    """Of one file."""

    unit: str = "lines"
    examined: int = 0
    damaged: int = 0
    first_damaged: str = ""
    remarks: list[str] = field(default_factory=list)

    def skip(self, what: bytes | str, count: int = 1) -> None:
        self.damaged += count
        if count and not self.first_damaged:
            text = what if isinstance(what, str) else what[:200].decode(errors="replace").strip()
            self.first_damaged = ascii(text[:70].replace("\ufffd", "?"))

    def notes(self) -> list[str]:
        skipped = (
            f"skipped {self.damaged:,} damaged of {max(self.examined, self.damaged):,} {self.unit} examined "
            f"(first: {self.first_damaged})"
        )
        return [skipped] * (self.damaged > 0) + self.remarks


@dataclass
class Findings:
    """Of all files. It is complete once every block has been read."""

    sources: Counter[str] = field(default_factory=Counter)  # seconds of speed from each
    skipped: list[str] = field(default_factory=list)  # a line for each file that was not used whole, and why
