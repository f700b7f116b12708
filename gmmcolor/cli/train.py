from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.console import console
from gmmcolor.cli.printing import print_clusters
from gmmcolor.settings import DEFAULT_OUTPUT, PRIORS


@click.command()
@options.group(options.inputs, options.labels, options.k, options.kind)
@options.folder(DEFAULT_OUTPUT)
@click.option(
    "--priors",
    type=click.Choice(PRIORS),
    help="The classes' priors.  [default: equal for swatches and scribbles, else data]",
)
@options.group(options.table_format(), options.fitting, options.tables)
@options.group(options.force, options.reading)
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
