"""The report page: what it shows, and its HTML."""

from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import jinja2

from gmmcolor.files.text import printable
from gmmcolor.model import Model
from gmmcolor.settings import VERSION
from gmmcolor.views.plots import Plot
from gmmcolor.views.thumbnails import Tile


@dataclass(frozen=True)
class ContactSheet:
    """Some pictures out of `total`."""

    tiles: list[Tile]
    total: int


@dataclass(frozen=True)
class Comparison:
    """An image beside its version in cluster colors."""

    photo: Tile
    painted: Tile
    shares: list[float]


@dataclass
class Page:
    model: Model
    things: str  # what the inputs are: images, rows or pixels
    count: int
    clusters: list[dict[str, Any]]
    sheets: list[ContactSheet] = field(default_factory=list)
    outliers: ContactSheet | None = None
    between: ContactSheet | None = None
    comparisons: list[Comparison] = field(default_factory=list)
    layouts: list[list[list[Tile]]] = field(default_factory=list)  # by cluster, then component
    pairs: list[Plot] = field(default_factory=list)
    histograms: list[Plot] = field(default_factory=list)
    fitting: list[Plot] = field(default_factory=list)
    dots: int = 0
    axes: int = 0
    shown: int = 0  # distinct images

    def html(self) -> str:
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        environment.filters |= {
            "text": printable,
            "count": "{:,.0f}".format,
            "percent": "{:.1%}".format,
        }
        template, style = (
            files(__package__).joinpath(name).read_text("utf-8")
            for name in ("report.html", "report.css")
        )
        return environment.from_string(template).render(vars(self), style=style, version=VERSION)
