"""The one seam for running work elsewhere: an ordered, bounded map over any Executor."""

import logging
import queue
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import TypeVar

from gmmcolor.errors import GmmcolorError, UsageError, missing_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 3
WORKER_SECONDS = 30


def ordered_map(
    executor: Executor, function: Callable[[Item], Result], items: Iterable[Item], window: int
) -> Iterator[Result]:
    """Each item's result, in order, with at most `window` of them in flight.

    A thread draws the items, so results flow while the next item is still awaited.
    """
    flight: queue.SimpleQueue[Future[Result] | BaseException | None] = queue.SimpleQueue()
    room, abandoned = threading.Semaphore(window), threading.Event()

    def feed() -> None:
        try:
            for item in items:
                room.acquire()
                if abandoned.is_set():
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
            room.release()
    finally:
        abandoned.set()
        room.release()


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


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on a running Dask cluster, and how many threads the cluster has."""
    # Given no address or an in-process one, Dask starts a cluster of its own and finds its
    # address by aiming a socket at a public host.
    if not re.fullmatch(r"((tcp|tls)://)?[^/\s]+:\d+", address):
        raise UsageError(f"--scheduler takes an address such as tcp://host:8786, not {address!r}")
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise missing_extra("cluster", "--scheduler") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, ValueError):
        raise GmmcolorError(f"no Dask scheduler answers at {address}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise GmmcolorError(f"the Dask scheduler at {address} has no workers") from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except (CancelledError, KilledWorker, ModuleNotFoundError) as error:
            raise GmmcolorError(f"the Dask cluster failed: {error or 'connection lost'}") from None
