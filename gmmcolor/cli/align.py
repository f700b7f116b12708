from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.console import console


@click.command()
@options.group(options.model, options.inputs, options.folder())
@options.group(options.table_format(), options.force, options.reading)
def align(**given: Any) -> None:
    """Undo each image's shift; stack each cluster.

    \b
    Example:
      gmmcolor fit bursts/ --features layout --shift 4
      gmmcolor align gmmcolor-out/model.json bursts/ -o aligned/
    """
    gmmcolor.align(**given)
    console.note(f"wrote the aligned images and their stacks to {given['output']}")
