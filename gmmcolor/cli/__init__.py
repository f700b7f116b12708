"""The command line: a file per command, which parses, calls one public function and prints."""

import gc
import os
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from gmmcolor import __version__
from gmmcolor.cli.console import console
from gmmcolor.cli.streams import ReaderGone, prepare_streams
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.signals import STOP_SIGNALS

COMMANDS = (
    *("fit", "assign", "features", "palette", "tag", "find", "report", "sort"),
    *("train", "evaluate", "segment", "align", "shapes", "video", "cache"),
)
INTERRUPTED = 130
SECONDS_TO_CLEAN_UP = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"gmmcolor.cli.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError as error:  # not one of our streams; click would exit without a word
            raise GmmcolorError(error.strerror or "a pipe was closed") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gmmcolor")
def gmmcolor() -> None:
    """Cluster images by color with Gaussian mixtures.

    \b
    Example:
      gmmcolor fit photos/ -k 3
      gmmcolor assign gmmcolor-out/model.json new-photos/
    """


def main() -> NoReturn:
    _prepare_process()
    _leave(execute())


def execute(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status. Every failure is one line."""
    try:
        status = gmmcolor.main(arguments, "gmmcolor", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except GmmcolorError as error:
        return _fail(str(error), error.exit_status)
    except (click.Abort, KeyboardInterrupt):
        return _fail("interrupted", INTERRUPTED)
    except ReaderGone:
        return 0
    except MemoryError:
        return _fail("not enough memory; try fewer --jobs", 1)
    except OSError as error:
        return _fail(error.strerror or str(error), 1)
    except Exception as error:
        if os.environ.get("GMMCOLOR_DEBUG"):
            raise
        return _fail(f"{type(error).__name__}: {error} (GMMCOLOR_DEBUG=1 shows where)", 1)


def _prepare_process() -> None:
    """Settings that a library must leave alone, but that suit a process of our own."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would only be idled later
    os.environ.setdefault("PILLOW_BLOCKS_MAX", "8")  # reuse image memory, to save page faults
    gc.set_threshold(100_000)
    _interrupt_on_signals()
    prepare_streams()


def _interrupt_on_signals() -> None:
    """Every request to stop acts like Ctrl-C, so that unfinished files are removed."""
    deaf_until = 0.0

    def interrupt(*_: object) -> None:
        # Shells and wrappers often pass on a second signal at once, which would stop the clean-up.
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + SECONDS_TO_CLEAN_UP
            raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)


def _fail(message: str, status: int) -> int:
    console.error(message)
    return status


def _leave(status: int) -> NoReturn:
    """Exit now. The output is in place; a thread may still be decoding something large."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, ReaderGone):
            stream.flush()
    os._exit(status)
