from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.printing import printed_rows


@click.command()
@options.group(options.model, options.inputs, options.table_format(), options.rows_file)
@options.group(options.tables, options.force, options.scheduler, options.reading)
def assign(**given: Any) -> None:
    """Apply a saved model; print a row per input.

    \b
    Examples:
      gmmcolor assign gmmcolor-out/model.json new-photos/
      find . -name '*.jpg' -print0 | gmmcolor assign model.json - -0 --format jsonl
    """
    with printed_rows(given["format"], given["output"]) as show:
        gmmcolor.assign(on_rows=show, **given)
