from typing import Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import READING, takes


@click.group()
def shapes() -> None:
    """Place landmarks, and warp specimens to one shape.

    \b
    Example:
      gmmcolor shapes train wings/ --landmarks marks.tps -o wing/
      gmmcolor shapes warp wing/ wings/ -o compared/
    """


@shapes.command()
@takes("inputs landmarks output y_axis format force", READING, required="landmarks output")
def train(**given: Any) -> None:
    """Learn a shape from about fifteen marked photos.

    \b
    Example:
      gmmcolor shapes train wings/ --landmarks marks.tps -o wing/
    """
    result = gmmcolor.shapes.train(**given)
    click.echo(
        f"held-out error: {result.error:.2f}% of the largest distance between landmarks "
        f"(the median of {len(result.held_out):,} photos)"
    )
    console.note(f"wrote the model, its modes and each photo's error to {given['output']}")


@shapes.command()
@takes("model inputs output side method tps overlays format force", READING, required="output")
def place(**given: Any) -> None:
    """Place the landmarks on each photo; flag doubtful fits.

    \b
    Example:
      gmmcolor shapes place wing/ wings/ -o placed/ --side left --tps
    """
    _done(gmmcolor.shapes.place(**given).fits, "the landmarks of", given)


@shapes.command()
@takes(
    "model inputs output landmarks y_axis side method size format force", READING, required="output"
)
def warp(**given: Any) -> None:
    """Lay each specimen on the mean shape.

    \b
    Example:
      gmmcolor shapes warp wing/ wings/ --landmarks placed/landmarks.csv -o compared/
    """
    _done(gmmcolor.shapes.warp(**given).shapes, "warped images of", given)


def _done(rows: Any, things: str, given: dict[str, Any]) -> None:
    doubtful = sum(rows["doubtful"])
    console.note(
        f"wrote {things} {len(rows):,} photos ({doubtful:,} doubtful) to {given['output']}"
    )
