import sys
from typing import TYPE_CHECKING, Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.console import console
from gmmcolor.cli.printing import printed_rows, swatch
from gmmcolor.files.text import printable
from gmmcolor.settings import PALETTE_FORMATS

if TYPE_CHECKING:
    from gmmcolor.files.table import Table


@click.command()
@options.inputs
@click.option("-k", type=int, default=5, show_default=True, help="Colors per image.")
@options.group(options.table_format(*PALETTE_FORMATS), options.rows_file)
@options.group(options.ignore, options.space, options.seed)
@options.group(options.force, options.scheduler, options.reading)
def palette(**given: Any) -> None:
    """Print each image's main colors and their shares.

    \b
    Examples:
      gmmcolor palette sunset.jpg
      gmmcolor palette logo.png -k 3 --format css
    """
    if sys.stdout.isatty() and not given["format"] and not given["output"]:
        gmmcolor.palette(on_rows=_show_swatches, **given)
        return
    with printed_rows(given["format"], given["output"]) as show:
        gmmcolor.palette(on_rows=show, **given)


def _show_swatches(table: "Table") -> None:
    console.clear()
    for row in table:
        if row["rank"] == 1:
            click.echo(printable(row["path"]))
        click.echo(f"  {swatch(row['color'], 6)} {row['color']} {row['share']:6.1%}  {row['name']}")
