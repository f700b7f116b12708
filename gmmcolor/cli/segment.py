from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.console import console


@click.command()
@options.group(options.model, options.inputs, options.folder())
@click.option("--objects", metavar="NAME", multiple=True, help="List this class's objects.")
@click.option("--exclude", metavar="NAME", multiple=True, help="Leave a class out of fractions.")
@click.option("--smooth", is_flag=True, help="Clean the labels, following the image's edges.")
@click.option("--min-area", metavar="PIXELS", type=int, default=0, help="Drop smaller specks.")
@click.option("--overlays", is_flag=True, help="Also draw the labels over each image.")
@options.group(options.table_format(), options.force, options.reading)
def segment(**given: Any) -> None:
    """Label every pixel; measure areas and objects.

    \b
    Examples:
      gmmcolor segment model.json frames/ -o found/ --objects ball
      gmmcolor segment model.json leaves/ -o measured/ --exclude background --overlays
    """
    gmmcolor.segment(**given)
    console.note(f"wrote label images and their areas to {given['output']}")
