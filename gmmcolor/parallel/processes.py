"""Worker processes, for work that spends its time in Python, where threads would take turns."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from gmmcolor.errors import GmmcolorError

WATCH_SECONDS = 0.5
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "PILLOW_BLOCKS_MAX": "8"}


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """loky's workers do not import the caller's script, so it needs no `__main__` guard."""
    import loky

    pool = loky.ProcessPoolExecutor(
        workers, initializer=_prepare, initargs=(os.getpid(),), env=ENVIRONMENT
    )
    try:
        yield pool
    except BrokenExecutor:
        raise GmmcolorError(
            "a worker process died, perhaps of lack of memory; try fewer --jobs"
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _prepare(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run hears Ctrl-C, and ends its workers
    gc.set_threshold(100_000)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    """A run that is killed cannot end its workers, which would hold its pipes open."""
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(WATCH_SECONDS)
    os._exit(1)
