"""A running Dask cluster as an Executor. Its workers may come and go."""

import logging
import pickle
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any

from gmmcolor.errors import GmmcolorError, UsageError, missing_extra

CONNECT_SECONDS = 3
WATCH_SECONDS = 0.5
WORKER_SECONDS = 30  # without any, before a run gives up


class Cluster(Executor):
    def __init__(self, address: str, version: str, note: Callable[[str], None]) -> None:
        # Given no address or an in-process one, Dask starts a cluster of its own and finds its
        # address by aiming a socket at a public host.
        if not re.fullmatch(r"((tcp|tls)://)?[^/\s]+:\d+", address):
            raise UsageError(
                f"--scheduler takes an address such as tcp://host:8786, not {address!r}"
            )
        try:
            from distributed import Client
        except ImportError:
            raise missing_extra("cluster", "--scheduler") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, RuntimeError, ValueError):
            raise GmmcolorError(f"no Dask scheduler answers at {address}") from None
        self._address, self._note, self._call = address, note, _checked_call(version)
        self._executor = self._client.get_executor(pure=False)
        self._pending: set[Future[Any]] = set()
        self._failure: GmmcolorError | None = None
        self._closed = threading.Event()
        self.threads = 0  # that its workers have now
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        own: Future[Any] = Future()
        self._pending.add(own)
        if self._failure:
            raise self._failure
        try:
            work = pickle.dumps(partial(function, *args, **kwargs))
            self._executor.submit(self._call, work).add_done_callback(partial(self._settle, own))
        except (OSError, RuntimeError) as error:
            raise self._lost() from error
        return own

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed.set()
        with suppress(OSError, RuntimeError):
            self._client.close(timeout=CONNECT_SECONDS)

    def _settle(self, own: Future[Any], remote: Future[Any]) -> None:
        self._pending.discard(own)
        with suppress(InvalidStateError):  # the run has failed already
            if remote.cancelled():
                own.set_exception(self._lost())
            elif (error := remote.exception()) is None:
                own.set_result(remote.result())
            elif isinstance(error, GmmcolorError | MemoryError):
                own.set_exception(error)
            elif str(error):
                own.set_exception(GmmcolorError(f"the Dask cluster failed: {error}"))
            else:
                own.set_exception(self._lost())

    def _watch(self) -> None:
        """Work is queued even with no workers, since that is what makes a cluster grow."""
        idle_since = None
        while not self._closed.is_set():
            try:
                self.threads = sum(self._client.nthreads().values())
            except Exception:  # Dask raises several kinds
                return self._fail(self._lost())
            if self.threads:
                idle_since = None
            elif idle_since is None:
                idle_since = time.monotonic()
                self._note(f"waiting up to {WORKER_SECONDS} s for a Dask worker at {self._address}")
            elif time.monotonic() - idle_since > WORKER_SECONDS:
                return self._fail(
                    GmmcolorError(f"the Dask scheduler at {self._address} has no workers")
                )
            self._closed.wait(WATCH_SECONDS)
        return None

    def _fail(self, error: GmmcolorError) -> None:
        self._failure = error
        for future in list(self._pending):
            with suppress(InvalidStateError):
                future.set_exception(error)

    def _lost(self) -> GmmcolorError:
        return GmmcolorError(f"lost the connection to the Dask scheduler at {self._address}")


def _checked_call(version: str) -> Callable[[bytes], Any]:
    """A local function is sent as code, so it runs on a worker with any gmmcolor, or none."""

    def call(work: bytes) -> Any:
        import pickle

        try:
            own = __import__("gmmcolor").__version__
        except ImportError:
            raise RuntimeError("a worker has no gmmcolor; install it on every machine") from None
        if own != version:
            raise RuntimeError(
                f"a worker has gmmcolor {own}, and this is {version}; install the same"
            )
        return pickle.loads(work)()

    return call
