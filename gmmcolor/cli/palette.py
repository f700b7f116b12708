import sys
from typing import TYPE_CHECKING, Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import READING, takes
from gmmcolor.cli.printing import printed_rows, swatch
from gmmcolor.files.text import printable

if TYPE_CHECKING:
    from gmmcolor.files.table import Table


@click.command()
@takes("inputs k format output ignore space seed force scheduler", READING)
def palette(**given: Any) -> None:
    """Print each image's distinct colors and their shares.

    \b
    Examples:
      gmmcolor palette sunset.jpg
      gmmcolor palette logo.png -k 3 --format css
    """
    if sys.stdout.isatty() and not given.get("format") and not given.get("output"):
        gmmcolor.palette(on_rows=_show_swatches, **given)
        return
    with printed_rows(given.get("format"), given.get("output")) as show:
        gmmcolor.palette(on_rows=show, **given)


def _show_swatches(table: "Table") -> None:
    console.clear()
    for row in table:
        if row["rank"] == 1:
            click.echo(printable(row["path"]))
        click.echo(f"  {swatch(row['color'], 6)} {row['color']} {row['share']:6.1%}  {row['name']}")
