from typing import Any

import click

import gmmcolor
from gmmcolor.cli.options import READING, takes
from gmmcolor.cli.printing import print_paths, printed_rows
from gmmcolor.settings import require


@click.command()
@takes(
    "inputs color like n paths print0 format output ignore fast whole_frame force scheduler",
    READING,
)
def find(paths: bool, print0: bool, **given: Any) -> None:
    """List the images that best match a color or an example.

    \b
    Examples:
      gmmcolor find photos/ --color red -n 10
      gmmcolor find photos/ --like sofa.jpg --print0 | xargs -0 cp -t picks/
    """
    if paths or print0:
        require(
            not given.keys() & {"format", "output"},
            "--paths and --print0 print bare paths; leave out --format and -o",
        )
        print_paths(gmmcolor.find(**given)["path"], "\0" if print0 else "\n")
        return
    with printed_rows(given.get("format"), given.get("output")) as show:
        show(gmmcolor.find(**given))
