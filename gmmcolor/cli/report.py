from typing import Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import READING, TABLES, takes


@click.command()
@takes(
    "model inputs output links plots plot_format label", TABLES, "force", READING, required="output"
)
def report(**given: Any) -> None:
    """Write one self-contained HTML page of pictures and plots.

    \b
    Example:
      gmmcolor report gmmcolor-out/model.json photos/ -o report.html --plots figures/
    """
    gmmcolor.report(**given)
    console.note(f"wrote {given['output']}")
