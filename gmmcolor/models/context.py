"""Where a fit does its work, and who hears of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from gmmcolor.settings import Listener

OrderedMap = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Context:
    map: OrderedMap = map  # how blocks of points are spread over threads
    listener: Listener = field(default_factory=Listener)
    steps: Iterator[int] = field(default_factory=count)

    def tick(self) -> None:
        """Tell the listener of one more EM step. How many there will be is not known."""
        self.listener.progress("EM steps", next(self.steps), None)
