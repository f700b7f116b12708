"""Where each batch of images is read: on threads, in worker processes, or on a Dask cluster."""

import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from functools import cached_property, lru_cache
from typing import Any

from gmmcolor.images.source import Source
from gmmcolor.runtime.libraries import library_settings
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask, Outcome

BATCH_BYTES = 1_000_000  # of files; enough to hide a handover, little enough to stay responsive
REMOTE_BATCH_BYTES = 6_000_000
# Small files spend much of their time in Python, and tiny ones nearly all of it. There threads
# only fight over the interpreter, and processes repay their start after a few thousand files.
SMALL_BYTES, TINY_BYTES = 60_000, 1800
FILES_BEFORE_PROCESSES, FILES_FOR_PROCESSES = 500, 8000
PROCESS_BATCHES = 4  # in one, since a handover to a process costs more
PROCESS_PIXELS = 4_000_000  # a larger image is left to the threads, which share one memory budget
_TINY_FILES = threading.Lock()


class Workers(Executor):
    """Runs one task on batches of sources."""

    def __init__(
        self, run: Run, task: ImageTask[Any], total: int | None, archive_bytes: int
    ) -> None:
        self._run, self._task, self._total = run, task, total
        self._archive_bytes, self._small_files = archive_bytes, 0
        self.batch_bytes = REMOTE_BATCH_BYTES if run.is_remote else BATCH_BYTES
        self.batch_files = task.batch_files

    def window(self) -> int:
        """How many batches to keep in flight."""
        return 2 * (self._run.cluster.threads if self._run.is_remote else self._run.jobs) + 2

    def submit(self, function: Callable[..., Any], /, *args: Any, **_: Any) -> Future[Any]:
        """`function` is `read_here`, which other processes do in their own way."""
        run, (sources,) = self._run, args
        if sources and run.is_remote:
            absolute = list(map(_absolute, sources))
            return run.cluster.submit(_read_there, self._packed, run.max_pixels, absolute)
        if self._suits_processes(sources):
            self.batch_bytes = PROCESS_BATCHES * BATCH_BYTES
            self.batch_files = PROCESS_BATCHES * self._task.batch_files
            limit = min(run.max_pixels, PROCESS_PIXELS)
            return run.processes.submit(_read_there, self._packed, limit, sources)
        return run.threads.submit(function, sources)

    def read_here(self, sources: list[Source]) -> list[Outcome]:
        tiny = sum(source.size for source in sources) < TINY_BYTES * len(sources)
        with _TINY_FILES if tiny else nullcontext():
            return self._task.run(self._run.max_pixels, sources)

    def completed(self, sources: list[Source], outcomes: list[Outcome]) -> list[Outcome]:
        """With a second try, on the threads, for the images that a process found too large."""
        if self._run.is_remote or self._small_files < FILES_BEFORE_PROCESSES:
            return outcomes
        rows = [row for row, outcome in enumerate(outcomes) if outcome.is_too_large]
        again = self._run.map(self.read_here, [[sources[row]] for row in rows])
        for row, (outcome,) in zip(rows, again, strict=True):
            outcomes[row] = outcome
        return outcomes

    def _suits_processes(self, sources: list[Source]) -> bool:
        if not self._task.is_portable or self._run.jobs == 1:
            return False
        size = sum(source.size for source in sources)
        if size >= SMALL_BYTES * len(sources):
            return False
        if not isinstance(sources[0].origin, str | tuple):  # it would have to be copied there
            return False
        self._small_files += len(sources)
        if self._small_files < FILES_BEFORE_PROCESSES:  # the rest may be in the cache
            return False
        in_archives = self._archive_bytes * len(sources) // max(size, 1)
        return max(self._total or 0, in_archives, self._small_files) >= FILES_FOR_PROCESSES

    @cached_property
    def _packed(self) -> bytes:
        return pickle.dumps(self._task)


def _read_there(packed: bytes, max_pixels: int, sources: list[Source]) -> list[Outcome]:
    with library_settings:
        return _unpacked(packed).run(max_pixels, sources)


@lru_cache(2)  # a task keeps what it has worked out, such as the cluster of each color
def _unpacked(packed: bytes) -> ImageTask[Any]:
    return pickle.loads(packed)


def _absolute(source: Source) -> Source:
    if isinstance(source.origin, str):
        source = source._replace(origin=os.path.join(os.getcwd(), source.origin))
    if isinstance(source.mask, str):
        source = source._replace(mask=os.path.join(os.getcwd(), source.mask))
    return source
