from typing import Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import READING, takes


@click.command()
@takes(
    "model inputs output objects exclude smooth min_area overlays format force",
    READING,
    required="output",
)
def segment(**given: Any) -> None:
    """Label every pixel; measure areas and objects.

    \b
    Examples:
      gmmcolor segment model.json frames/ -o found/ --objects ball
      gmmcolor segment model.json leaves/ -o measured/ --exclude background --overlays
    """
    gmmcolor.segment(**given)
    console.note(f"wrote label images and their areas to {given['output']}")
