"""Command-line options, made from the descriptions in `parameters`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from gmmcolor.cli.console import console
from gmmcolor.parameters import parameter

Command = Callable[..., Any]

ARGUMENTS: dict[str, dict[str, Any]] = {
    "model": {},
    "clip": {},
    "inputs": {"metavar": "INPUT...", "nargs": -1, "required": True},
}
FITTING = (
    "space ignore white_balance fast whole_frame covariance equal_weights starts seed tol "
    "max_iter min_sd prior size rank noise shift flip rotate angle zoom"
)
LABELS = "masks classes label"
TABLES = "columns scale decimal"
RUNNING = "cache strict jobs max_pixels"
READING = f"null {RUNNING}"


def takes(*groups: str, required: str = "", **defaults: str) -> Callable[[Command], Command]:
    """Give a command these arguments and options, named as its function names them, and -q.

    Only what the user gave is passed on, so the function's own defaults hold.
    """

    def apply(command: Command) -> Command:
        @wraps(command)
        def listening(quiet: bool, **options: Any) -> None:
            console.quiet = quiet
            given = {name: value for name, value in options.items() if value not in (None, ())}
            command(listener=console, **given)

        text = "Show only errors and skipped files."
        result: Command = click.option("-q", "--quiet", is_flag=True, help=text)(listening)
        for name in reversed(" ".join(groups).split()):
            if name in ARGUMENTS:
                path = click.Path(readable=False)
                result = click.argument(name, type=path, **ARGUMENTS[name])(result)
            else:
                is_required = name in required.split()
                result = option(command.__name__, name, is_required, defaults.get(name))(result)
        return result

    return apply


def option(
    command: str, name: str, required: bool = False, default: str | None = None
) -> Callable[[Command], Command]:
    own = parameter(command, name)
    flags = own.flags or (f"--{name.replace('_', '-')}",)
    if own.flag_text:
        return click.option(*flags, name, flag_value=False, default=True, help=own.flag_text)
    if own.type is bool:
        return click.option(*flags, name, is_flag=True, help=own.text)
    text = f"{own.text} Repeat it for more." if own.repeats else own.text
    shown = default or own.default
    settings: dict[str, Any] = {"default": default} if default else {"required": required}
    return click.option(
        *flags,
        name,
        type=click.Choice(own.type) if isinstance(own.type, tuple) else own.type,
        metavar=own.metavar,
        multiple=own.repeats,
        help=text if shown is None else f"{text}  [default: {shown}]",
        **settings,
    )
