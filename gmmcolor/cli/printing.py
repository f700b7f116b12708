"""Standard output: results only."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from gmmcolor.cli.console import console, wants_color
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.text import printable

if TYPE_CHECKING:
    from gmmcolor.files.table import Table


@contextmanager
def printed_rows(
    form: str | None, output: str | None = None
) -> Iterator[Callable[["Table"], None]]:
    """A function that prints batches of rows, unless they are going to `output`."""
    from gmmcolor.files.table_writing import writer_for

    if output is not None:
        yield lambda _: None
        return
    writer = writer_for(sys.stdout, form or "csv")

    def write(table: "Table") -> None:
        if sys.stdout.isatty():
            console.clear()
        writer.write(table)

    yield write
    writer.close()


def print_paths(paths: Sequence[str], ending: str) -> None:
    """As the file system spells them, for another program; none looks like an option."""
    paths = [os.path.join(".", path) if path.startswith("-") else path for path in paths]
    if sys.stdout.isatty():
        paths = [printable(path) for path in paths]
    for path in paths:
        if ending in path:
            raise GmmcolorError(f"{printable(path)} holds a line break; use --format paths0")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=sys.getfilesystemencoding(), errors="surrogateescape")
    sys.stdout.write("".join(path + ending for path in paths))


def swatch(color: str, width: int = 4) -> str:
    """A block of color, or nothing where color is not wanted."""
    if not wants_color(sys.stdout):
        return ""
    red, green, blue = bytes.fromhex(color[1:])
    return click.style(" " * width, bg=(red, green, blue))


def print_columns(rows: Sequence[Sequence[str]], left: int, margins: Sequence[str] = ()) -> None:
    """Aligned text: the first `left` columns to the left. `margins` go before the rows."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = (
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo((margins[number] if margins else "") + "  ".join(padded).rstrip())


def print_clusters(clusters: "Table", heading: str = "cluster") -> None:
    forms = {"weight": ".3f", "count": ",", "components": ",", "share": ".1%"}
    numbers = {name: form for name, form in forms.items() if name in clusters.columns}
    rows = [[heading, "name", "color", *numbers]]
    blends = [row.get("main_colors", row["color"]).split()[:4] for row in clusters]
    for row in clusters:
        cells = [str(row["cluster"]), row["name"], row["color"]]
        rows.append(cells + [format(row[name], form) for name, form in numbers.items()])
    margins = []
    if wants_color(sys.stdout):
        width = 4 if max(map(len, blends)) == 1 else 12
        bars = ("".join(swatch(color, width // len(blend)) for color in blend) for blend in blends)
        margins = [" " * (width + 1), *(bar + " " for bar in bars)]
    print_columns(rows, 3, margins)
