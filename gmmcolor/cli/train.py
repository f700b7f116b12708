from typing import Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import FITTING, LABELS, READING, TABLES, takes
from gmmcolor.cli.printing import print_clusters
from gmmcolor.settings import DEFAULT_OUTPUT


@click.command()
@takes(
    "inputs",
    LABELS,
    "k features output priors format",
    FITTING,
    TABLES,
    "force scheduler",
    READING,
    output=DEFAULT_OUTPUT,
)
def train(**given: Any) -> None:
    """Fit a classifier: one mixture of K components per labeled class.

    Classes come from the subfolders of INPUT, from --masks, or from a table's --label.

    \b
    Examples:
      gmmcolor train frames/ --masks masks/ --class floor=0 --class ball=255
      gmmcolor train swatches/ --features pixels
    """
    print_clusters(gmmcolor.train(**given).classes, "class")
    console.note(f"wrote the model to {given['output']}")
