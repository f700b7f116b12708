from typing import Any

import click

import gmmcolor
from gmmcolor.cli.options import READING, takes
from gmmcolor.cli.printing import printed_rows


@click.command()
@takes("inputs colors format output ignore fast whole_frame force scheduler", READING)
def tag(**given: Any) -> None:
    """Name the color of each image's subject.

    \b
    Examples:
      gmmcolor tag products/ -o tags.csv
      gmmcolor tag products/ --colors shop-colors.csv
    """
    with printed_rows(given.get("format"), given.get("output")) as show:
        gmmcolor.tag(on_rows=show, **given)
