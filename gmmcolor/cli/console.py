"""Standard error: notes, skipped files, errors and progress."""

import os
import sys
import time
from typing import Any, TextIO

import click

from gmmcolor.files.text import printable
from gmmcolor.settings import Listener

BAR_AFTER_SECONDS = 0.5


def wants_color(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


class Console(Listener):
    def __init__(self) -> None:
        self.quiet = False
        self._bar: Any = None
        self._task, self._since = "", 0.0

    def note(self, text: str) -> None:
        if not self.quiet:
            self._say("note", "cyan", text)

    def skipped(self, path: str, reason: str) -> None:
        self._say("skipped", "yellow", f"{path}: {reason}")

    def error(self, text: str) -> None:
        self._say("error", "red", text)

    def progress(self, task: str, done: int, total: int | None) -> None:
        if self.quiet or not sys.stderr.isatty():
            return
        if task != self._task or done == total:
            self.clear()
            self._task, self._since = task, time.monotonic()
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._since > BAR_AFTER_SECONDS:
            from tqdm import tqdm

            self._bar = tqdm(desc=task, initial=done, total=total, leave=False, unit="")

    def clear(self) -> None:
        """Take the bar away until the next step, so that text can be printed in its place."""
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _say(self, kind: str, color: str, text: str) -> None:
        self.clear()
        line = f"{click.style(kind + ':', fg=color)} {printable(text)}"
        click.echo(line, sys.stderr, color=wants_color(sys.stderr))


console = Console()
