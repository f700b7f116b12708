import os
from collections import Counter
from typing import Any

import click

import gmmcolor
from gmmcolor.cli.options import READING, TABLES, takes
from gmmcolor.cli.printing import print_columns, printed_rows


@click.command()
@takes("model inputs into mode dry_run force format", TABLES, "scheduler", READING, required="into")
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
    photos, new, accompanied = Counter[str](), Counter[str](), Counter[str]()
    for row in rows:
        folder = os.path.dirname(row["destination"])
        photos[folder] += 1
        new[folder] += row["action"] != "already there"
        accompanied[folder] += bool(row["companions"])
    tallies = {"photos": photos, "new": new}
    if accompanied.total():
        tallies["with companions"] = accompanied
    counts = [[name, *(f"{n[name]:,}" for n in tallies.values())] for name in sorted(photos)]
    print_columns([["folder", *tallies], *counts], 1)
