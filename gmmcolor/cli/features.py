from typing import Any

import click

import gmmcolor
from gmmcolor.cli.options import READING, TABLES, takes
from gmmcolor.cli.printing import printed_rows


@click.command()
@takes(
    "inputs output features shard format ignore white_balance fast whole_frame size",
    TABLES,
    "label force scheduler",
    READING,
)
def features(**given: Any) -> None:
    """Extract features, for a later fit or for other programs.

    \b
    Examples:
      gmmcolor features photos/ > colors.csv
      gmmcolor features photos/ --features shares --shard 0/8 -o part-0.npz
    """
    with printed_rows(given.get("format"), given.get("output")) as show:
        gmmcolor.features(on_rows=show, **given)
