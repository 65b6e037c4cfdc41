"""The parts that a report is made of."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import jinja2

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


def filled(template: str, **values: object) -> bytes:
    """A template of this folder as a page. Each extends `base.html`, which sets out the `sections`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values).encode()
