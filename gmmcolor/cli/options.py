"""Options that several commands share. One idea has one name everywhere."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from click import Choice, option

from gmmcolor import settings
from gmmcolor.cli.console import console

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def group(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _listening(command: Command) -> Command:
    @wraps(command)
    def wrapper(quiet: bool, **options: Any) -> None:
        console.quiet = quiet
        command(listener=console, **options)

    return wrapper


def folder(default: str | None = None) -> Decorator:
    given: dict[str, Any] = {"default": default} if default else {"required": True}
    text = "The folder to write."
    return option("-o", "--output", metavar="DIR", show_default=True, help=text, **given)


def table_format(*more: str) -> Decorator:
    forms = Choice([*settings.TABLE_FORMATS, *more])
    return option("--format", type=forms, help="The form of tables.  [default: csv]")


model = click.argument("model", type=click.Path(readable=False))
inputs = click.argument(
    "inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(readable=False)
)
k = option(
    "-k",
    metavar="K",
    default="auto",
    help="Clusters: 3, a range like 2-8, or auto.  [default: auto]",
)
rows_file = option("-o", "--output", metavar="FILE", help="Write the rows here, and print none.")
seed = option("--seed", type=int, help="The seed for random starts.  [default: 0]")
ignore = option(
    "--ignore",
    metavar="COLOR",
    multiple=True,
    help="Leave out a backdrop: a color, or 'border' to learn it from each image's edge.",
)
kind = option(
    "--features",
    type=Choice(settings.FEATURE_KINDS),
    help="An image's mean color, all its pixels, its shares of colors, or its thumbnail.  "
    "[default: mean]",
)
fast = option("--fast", is_flag=True, help="Decode large JPEGs at reduced size.")
size = option("--size", type=int, help="Layout: the thumbnail's side.  [default: 32]")
space = option(
    "--space",
    type=Choice(settings.SPACES),
    help="The color space.  [default: rgb; oklab for shares and palettes]",
)

fitting = group(
    space,
    ignore,
    fast,
    option(
        "--covariance",
        type=Choice(settings.COVARIANCES),
        help="Their shape.  [default: full; chosen with K for a plain table]",
    ),
    option("--equal-weights", is_flag=True, help="Hold every weight at 1/K."),
    option("--starts", type=int, help="Restarts.  [default: 10; 4 for layout and --rank]"),
    seed,
    option("--tol", type=float, help="Stop at this gain in the score, per point.  [default: 1e-5]"),
    option("--max-iter", type=int, help="Stop after this many steps.  [default: 500]"),
    option("--min-sd", type=float, help="The least standard deviation in any direction."),
    option("--prior", type=float, help="Pseudo-points that steady covariances.  [default: 3]"),
    size,
    option("--rank", type=int, help="Layout and tables: modes of variation per cluster."),
    option("--noise", type=Choice(settings.NOISES), help="Layout and --rank.  [default: diagonal]"),
    option("--shift", type=int, help="Layout: the largest shift searched, in thumbnail pixels."),
    option("--flip", is_flag=True, help="Layout: match mirror images too."),
    option("--rotate", is_flag=True, help="Layout: match quarter turns too."),
)
labels = group(
    option("--masks", metavar="DIR", help="Masks with the images' relative paths and stems."),
    option(
        "--class",
        "classes",
        metavar="NAME=VALUE",
        multiple=True,
        help="A class's gray level, palette index or #rrggbb in the masks. Repeat it.",
    ),
    option("--label", metavar="COLUMN", help="The column of a table that holds the classes."),
)
tables = group(
    option("--columns", metavar="A,B,...", help="Tables: the columns to use."),
    option("--scale", type=float, help="Tables: the value of white in color columns."),
    option("--decimal", type=Choice(["point", "comma"]), help="Tables: the decimal mark."),
)
cache = option(
    "--no-cache",
    "cache",
    flag_value=False,
    default=True,
    help="Neither read nor write the feature cache.",
)
scheduler = option("--scheduler", metavar="ADDRESS", help="Read images on this Dask cluster.")
force = option("--force", is_flag=True, help="Replace files that are in the way.")
common = group(
    option("--strict", is_flag=True, help="Fail on a file that cannot be read."),
    option("-j", "--jobs", type=int, help="Threads.  [default: the CPUs that may be used]"),
    option("--max-pixels", type=int, help="Refuse larger images.  [default: 500000000]"),
    option("-q", "--quiet", is_flag=True, help="Show only errors and skipped files."),
    _listening,
)
reading = group(
    option("-0", "--null", is_flag=True, help="Paths on standard input (-) end with NUL."),
    cache,
    common,
)
