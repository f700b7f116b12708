"""Keep threads from using more of something, all together, than there is."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    """A quantity that threads share. A claim on more than all of it waits to be alone.

    A thread that holds a claim gets further ones at once, or it could wait for itself.
    """

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._changed = threading.Condition()
        self._holders: set[int] = set()

    @contextmanager
    def claim(self, amount: int) -> Iterator[None]:
        thread, amount = threading.get_ident(), min(amount, self._total)
        if thread in self._holders:
            yield
            return
        with self._changed:
            self._changed.wait_for(lambda: self._free >= amount)
            self._free -= amount
            self._holders.add(thread)
        try:
            yield
        finally:
            with self._changed:
                self._free += amount
                self._holders.remove(thread)
                self._changed.notify_all()
