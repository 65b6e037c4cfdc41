"""The parts that a report is made of."""

from dataclasses import dataclass, field
from typing import NamedTuple

from offline_training.report.style import Picture


class Table(NamedTuple):
    caption: str
    rows: list[list[str]]  # the first holds the titles
    colours: tuple[str, ...] = ()  # marks the rows below it


@dataclass
class Section:
    title: str
    paragraphs: list[str]
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
