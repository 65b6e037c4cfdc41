"""What reading logs found, besides the speed."""

from collections import Counter
from dataclasses import dataclass, field

from predictor.errors import InputError


class Unusable(InputError):
    """This file gives no speed. In a folder it is passed over."""


class NoLog(Unusable):
    """It does not even resemble a log."""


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

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)

    def notes(self) -> list[str]:
        if not self.damaged:
            return list(self.remarks)
        examined = f"{max(self.examined, self.damaged):,} {self.unit} examined"
        return [f"skipped {self.damaged:,} damaged of {examined} (first: {self.first_damaged})", *self.remarks]


@dataclass
class Findings:
    """Of all files. It is complete once every block has been read."""

    sources: Counter[str] = field(default_factory=Counter)  # seconds of speed from each
    skipped: list[str] = field(default_factory=list)  # a line for each file that was not used whole, and why
    first_about_a_log: str = ""  # of those lines; if no file has speed, it says more than one about a stray photo

    def note(self, line: str, about_a_log: bool = True) -> None:
        self.skipped.append(line)
        if about_a_log and not self.first_about_a_log:
            self.first_about_a_log = line
