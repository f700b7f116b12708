from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.printing import printed_rows


@click.command()
@options.inputs
@click.option("-o", "--output", metavar="FILE", help="A table, or a .npz for any kind of features.")
@options.kind
@click.option("--shard", metavar="I/N", help="Take only part I (from 0) of N.")
@options.group(options.table_format(), options.ignore, options.fast, options.size, options.tables)
@options.group(options.force, options.scheduler, options.reading)
def features(**given: Any) -> None:
    """Extract features, for a later fit or for other programs.

    \b
    Examples:
      gmmcolor features photos/ > colors.csv
      gmmcolor features photos/ --features shares --shard 0/8 -o part-0.npz
    """
    with printed_rows(given["format"], given["output"]) as show:
        gmmcolor.features(on_rows=show, **given)
