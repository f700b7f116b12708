from typing import Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import READING, takes


@click.command()
@takes(
    "model inputs output objects split exclude smooth min_area",
    "dpi pixel_size reference white_balance overlays maps format force scheduler",
    READING,
    required="output",
)
def segment(**given: Any) -> None:
    """Label every pixel; measure areas and objects.

    \b
    Examples:
      gmmcolor segment model.json frames/ -o found/ --objects ball
      gmmcolor segment model.json leaves/ -o measured/ --exclude background --overlays
      gmmcolor segment model.json seeds/ -o counted/ --objects seed --split --dpi 300
    """
    gmmcolor.segment(**given)
    console.note(f"wrote label images and their areas to {given['output']}")
