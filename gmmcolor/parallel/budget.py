"""Keep threads from using more of something, all together, than there is."""

import threading


class Budget:
    """A quantity that threads share. A claim on more than all of it waits to be alone.

    A thread that holds a claim gets further ones at once, or it could wait for itself.
    """

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._changed = threading.Condition()
        self._holders: set[int] = set()

    def claim(self, amount: int) -> int:
        """Wait for it. Returns what was taken, which is to be released if it is not 0."""
        thread, amount = threading.get_ident(), min(amount, self._total)
        if thread in self._holders:
            return 0
        with self._changed:
            self._changed.wait_for(lambda: self._free >= amount)
            self._free -= amount
            self._holders.add(thread)
        return amount

    def release(self, amount: int) -> None:
        with self._changed:
            self._free += amount
            self._holders.remove(threading.get_ident())
            self._changed.notify_all()
