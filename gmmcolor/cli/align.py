from typing import Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import READING, takes


@click.command()
@takes("model inputs output format force", READING, required="output")
def align(**given: Any) -> None:
    """Undo shifts, angles and scales; stack each cluster.

    \b
    Example:
      gmmcolor fit bursts/ --features layout --shift 4
      gmmcolor align gmmcolor-out/model.json bursts/ -o aligned/
    """
    gmmcolor.align(**given)
    console.note(f"wrote the aligned images and their stacks to {given['output']}")
