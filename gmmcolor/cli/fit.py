from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.console import console
from gmmcolor.cli.printing import print_clusters
from gmmcolor.settings import DEFAULT_OUTPUT


@click.command()
@options.inputs
@options.k
@options.kind
@options.folder(DEFAULT_OUTPUT)
@click.option("--report", is_flag=True, help="Also write report.html.")
@click.option("--init", metavar="MODEL", help="Start from a model, keeping its numbers and names.")
@options.group(options.table_format(), options.fitting, options.tables)
@options.group(options.force, options.scheduler, options.reading)
def fit(**given: Any) -> None:
    """Find clusters; write the model and every input's assignment.

    INPUT is a folder, an image, a table, a feature file, or - for paths on standard input.

    \b
    Examples:
      gmmcolor fit photos/ -k 3 --report
      gmmcolor fit leaves/ --features pixels --ignore white
    """
    print_clusters(gmmcolor.fit(**given).clusters)
    console.note(f"wrote the model and its tables to {given['output']}")
