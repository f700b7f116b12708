import click

import gmmcolor
from gmmcolor.cli.options import option
from gmmcolor.files.text import printable


@click.command()
@option("cache", "clear")
def cache(clear: bool) -> None:
    """Show or clear the feature cache.

    GMMCOLOR_CACHE_DIR moves it, and GMMCOLOR_CACHE_MB sets its limit.

    \b
    Example:
      gmmcolor cache --clear
    """
    status = gmmcolor.cache(clear=clear)
    usage = f"{status.size / 2**20:,.1f} of {status.limit >> 20:,} MB"
    click.echo(f"{printable(str(status.path))}: {usage}")
