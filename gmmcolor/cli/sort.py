import os
from collections import Counter
from itertools import compress
from typing import Any

import click

import gmmcolor
from gmmcolor.cli import options
from gmmcolor.cli.printing import print_columns, printed_rows
from gmmcolor.settings import SORT_MODES


@click.command()
@options.group(options.model, options.inputs)
@click.option("--into", metavar="DIR", required=True, help="The folder to fill.")
@click.option(
    "--mode",
    type=click.Choice(SORT_MODES),
    default="copy",
    show_default=True,
    help="How photos get there.",
)
@click.option("--dry-run", is_flag=True, help="Print the plan, and write nothing.")
@click.option("--force", is_flag=True, help="Add to folders that sort did not make.")
@options.group(options.table_format(), options.tables, options.reading)
def sort(format: str | None, **given: Any) -> None:
    """Fill a folder per cluster with copies or links.

    No photo is ever moved, changed, overwritten or deleted. With --dry-run or --format, it
    prints a row per photo.

    \b
    Example:
      gmmcolor sort gmmcolor-out/model.json photos/ --into sorted/ --mode symlink
    """
    if given["dry_run"]:
        with printed_rows(format) as show:
            gmmcolor.sort(on_rows=show, **given)
        return
    rows = gmmcolor.sort(**given)  # printed at the end, so a closed pipe cannot cut the job short
    if format:
        with printed_rows(format) as show:
            show(rows)
        return
    folders = [os.path.dirname(path) for path in rows["destination"]]
    new = Counter(compress(folders, (action == given["mode"] for action in rows["action"])))
    counts = [[name, f"{n:,}", f"{new[name]:,}"] for name, n in sorted(Counter(folders).items())]
    print_columns([["folder", "photos", "new"], *counts], 1)
