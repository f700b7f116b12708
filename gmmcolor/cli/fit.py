from typing import Any

import click

import gmmcolor
from gmmcolor.cli.console import console
from gmmcolor.cli.options import FITTING, READING, TABLES, takes
from gmmcolor.cli.printing import print_clusters
from gmmcolor.settings import DEFAULT_OUTPUT


@click.command()
@takes(
    "inputs k features output report init format",
    FITTING,
    TABLES,
    "force scheduler",
    READING,
    output=DEFAULT_OUTPUT,
)
def fit(**given: Any) -> None:
    """Find clusters; write the model and every input's assignment.

    INPUT is a folder, an image, a zip or tar archive, a manifest that lists images, a table of
    numbers, a feature file, or - for paths on standard input.

    \b
    Examples:
      gmmcolor fit photos/ -k 3 --report
      gmmcolor fit leaves/ --features pixels --ignore white
    """
    print_clusters(gmmcolor.fit(**given).clusters)
    console.note(f"wrote the model and its tables to {given['output']}")
