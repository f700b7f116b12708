from typing import Any

import click

import gmmcolor
from gmmcolor.cli.options import READING, takes
from gmmcolor.cli.printing import print_paths, printed_rows
from gmmcolor.parameters.browsing import PATH_ENDINGS
from gmmcolor.settings import require


@click.command()
@takes("inputs color like n format output ignore fast whole_frame force scheduler", READING)
def find(**given: Any) -> None:
    """List the images that best match a color or an example.

    \b
    Examples:
      gmmcolor find photos/ --color red -n 10
      gmmcolor find photos/ --like sofa.jpg --format paths0 | xargs -0 cp -t picks/
    """
    if given.get("format") in PATH_ENDINGS:
        require("output" not in given, "bare paths are only printed; leave out -o")
        ending = PATH_ENDINGS[given.pop("format")]
        print_paths(gmmcolor.find(**given)["path"], ending)
        return
    with printed_rows(given.get("format"), given.get("output")) as show:
        show(gmmcolor.find(**given))
