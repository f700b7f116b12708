"""Settings of other libraries that hold while any call runs. They belong to the whole process."""

import threading
import warnings
from contextlib import ExitStack
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController


class _Settings:
    """The first call in makes them, and the last one out undoes them."""

    def __init__(self) -> None:
        self._lock, self._calls, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                # Our own threads share out the blocks; BLAS's would compete and reorder its sums.
                self._undo.enter_context(_controller().limit(limits=1, user_api="blas"))
                self._undo.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module=r"PIL\.")
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                self._undo.close()


library_settings = _Settings()


@cache
def _controller() -> ThreadpoolController:
    # Freeing one large block raises glibc's thresholds, after which it keeps the memory of
    # NumPy's temporaries instead of faulting it in anew for each. Elsewhere this does nothing.
    np.empty(30 << 20, np.uint8)
    return ThreadpoolController()
