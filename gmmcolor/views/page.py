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

FOLD_SIZE = 500  # pictures; a browser lays out only the folds that are open


@dataclass(frozen=True)
class ContactSheet:
    """Pictures in plain view, and more that are folded away, out of `total`."""

    tiles: list[Tile]
    folded: list[Tile]
    total: int


@dataclass(frozen=True)
class Confusions:
    """How a classifier did. `counts` has a row for each label, and a column for each class."""

    counts: list[list[int]]
    accuracy: float
    mistakes: list[tuple[str, str, ContactSheet]]  # a label, and what it was taken for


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
    strips: list[list[tuple[str, float]]] = field(default_factory=list)  # colors and their shares
    skipped: list[tuple[str, str]] = field(default_factory=list)
    confusions: Confusions | None = None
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
        return environment.from_string(template).render(
            vars(self), style=style, version=VERSION, fold_size=FOLD_SIZE
        )
