from typing import Any

import click

import gmmcolor
from gmmcolor.cli.options import READING, TABLES, takes
from gmmcolor.cli.printing import printed_rows


@click.command()
@takes("model inputs format output", TABLES, "force scheduler", READING)
def assign(**given: Any) -> None:
    """Apply a saved model; print a row per input.

    \b
    Examples:
      gmmcolor assign gmmcolor-out/model.json new-photos/
      find . -name '*.jpg' -print0 | gmmcolor assign model.json - -0 --format jsonl
    """
    with printed_rows(given.get("format"), given.get("output")) as show:
        gmmcolor.assign(on_rows=show, **given)
