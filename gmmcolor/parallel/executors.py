"""The one seam for running work elsewhere: an ordered, bounded map over any Executor."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import TypeVar

from gmmcolor.errors import GmmcolorError

Item = TypeVar("Item")
Result = TypeVar("Result")

WINDOW_SECONDS = 0.2  # between looks at a window that may have grown


def ordered_map(
    executor: Executor,
    function: Callable[[Item], Result],
    items: Iterable[Item],
    window: int | Callable[[], int],
) -> Iterator[Result]:
    """Each item's result, in order, with at most `window` of them in flight.

    A thread draws the items, so results flow while the next item is still awaited.
    """
    flight: queue.SimpleQueue[Future[Result] | BaseException | None] = queue.SimpleQueue()
    progress, taken, abandoned = threading.Condition(), 0, False

    def has_room(submitted: int) -> bool:
        return submitted - taken < (window() if callable(window) else window)

    def feed() -> None:
        try:
            for submitted, item in enumerate(items):
                with progress:
                    while not abandoned and not has_room(submitted):
                        progress.wait(WINDOW_SECONDS)
                if abandoned:
                    return
                with _starting_threads():
                    flight.put(executor.submit(function, item))
            flight.put(None)
        except BaseException as error:
            flight.put(error)

    with _starting_threads():
        threading.Thread(target=feed, daemon=True).start()
    try:
        while (entry := flight.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry.result()
            with progress:
                taken += 1
                progress.notify()
    finally:
        with progress:
            abandoned = True
            progress.notify()


@contextmanager
def _starting_threads() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "can't start new thread" not in str(error):
            raise
        raise GmmcolorError(
            "not enough memory or processes are allowed for another thread; try fewer --jobs"
        ) from error
