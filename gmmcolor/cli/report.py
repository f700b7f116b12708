from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.console import console
from gmmcolor.settings import PLOT_FORMATS


@click.command()
@options.group(options.model, options.inputs)
@click.option("-o", "--output", metavar="FILE", required=True, help="The HTML file to write.")
@click.option("--plots", metavar="DIR", help="Also save each plot in this folder.")
@click.option(
    "--plot-format",
    type=click.Choice(PLOT_FORMATS),
    default="svg",
    show_default=True,
    help="The form of saved plots.",
)
@options.group(options.tables, options.force, options.reading)
def report(**given: Any) -> None:
    """Write one self-contained HTML page of pictures and plots.

    \b
    Example:
      gmmcolor report gmmcolor-out/model.json photos/ -o report.html --plots figures/
    """
    gmmcolor.report(**given)
    console.note(f"wrote {given['output']}")
