import os
from collections import Counter
from itertools import compress
from typing import Any

import click

import gmmcolor
from gmmcolor.cli.options import READING, TABLES, takes
from gmmcolor.cli.printing import print_columns, printed_rows


@click.command()
@takes("model inputs into mode dry_run force format", TABLES, READING, required="into")
def sort(format: str | None = None, **given: Any) -> None:
    """Fill a folder per cluster with copies or links.

    A photo's .xmp, .aae, RAW and Live Photo video go with it. No file is ever moved, changed,
    overwritten or deleted. With --dry-run or --format, it prints a row per photo.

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
    new = Counter(
        compress(folders, (action == given.get("mode", "copy") for action in rows["action"]))
    )
    tallies = {"photos": Counter(folders), "new": new}
    if any(rows["companions"]):
        tallies["with companions"] = Counter(compress(folders, rows["companions"]))
    counts = [[name, *(f"{n[name]:,}" for n in tallies.values())] for name in sorted(set(folders))]
    print_columns([["folder", *tallies], *counts], 1)
