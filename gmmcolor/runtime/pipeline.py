"""Run a function over images: in batches, in input order, on threads or a cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
import numpy as np

from gmmcolor.color.counts import merge
from gmmcolor.errors import OutOfMemory, UnreadableImage
from gmmcolor.files.cache import FeatureCache
from gmmcolor.files.text import UniqueNames
from gmmcolor.images.backdrop import without_backdrops
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture
from gmmcolor.images.reading import READER_VERSION, open_picture
from gmmcolor.kinds.base import Kind
from gmmcolor.parallel import ordered_map
from gmmcolor.runtime.run import Run
from gmmcolor.settings import VERSION, Recipe

T = TypeVar("T")

BATCH_BYTES = 400_000  # of files; enough to hide a handover, little enough to stay responsive
BATCH_FILES = 64
REMOTE_BATCH_FACTOR = 16
# Such files spend their time in Python, where threads would only fight over the interpreter.
TINY_BYTES = 1800
_TINY_FILES = threading.Lock()
AS_SHOWN = Recipe("mean")  # every pixel, at full size


@dataclass(frozen=True)
class Images:
    """Sources in groups, as they become known, and about how many there are."""

    groups: Iterable[list[Source]]
    total: int | None = None

    @classmethod
    def of(cls, sources: list[Source]) -> "Images":
        return cls([sources], len(sources))


def with_output_stems(images: Images) -> Images:
    """The same images, each with a `relative` path that has no suffix and is its own."""
    names = UniqueNames()

    def renamed(source: Source) -> Source:
        stem = os.path.splitext(source.relative)[0].replace(os.sep, "/")
        return source._replace(relative=names.claim(stem))

    return Images((list(map(renamed, group)) for group in images.groups), images.total)


class Outcome(NamedTuple):
    value: Any = None
    notes: tuple[str, ...] = ()
    problem: str | None = None


@dataclass(frozen=True)
class ImageTask(Generic[T]):
    """What to do with each image. It may be sent to another machine."""

    work: Callable[[Source, Picture], T]
    recipe: Recipe = AS_SHOWN  # for its backdrops and `fast`
    accepts_blank: bool = False  # an image with no pixel left
    batch_files: int = BATCH_FILES  # fewer, where each result is as large as its image
    merges: bool = False  # the values are color tables, and the first of a batch holds their sum

    def run(self, max_pixels: int, sources: list[Source]) -> list[Outcome]:
        tiny = sum(source.size for source in sources) < TINY_BYTES * len(sources)
        with _TINY_FILES if tiny else nullcontext():
            outcomes = [self._one(source, max_pixels) for source in sources]
        if self.merges:
            total = merge(outcome.value for outcome in outcomes if not outcome.problem)
            for index, outcome in enumerate(outcomes):
                if not outcome.problem:
                    outcomes[index], total = outcome._replace(value=total), total[:0]
        return outcomes

    def _one(self, source: Source, max_pixels: int) -> Outcome:
        try:
            with open_picture(source.origin, max_pixels, self.recipe.fast) as picture:
                if self.recipe.ignore:
                    picture = without_backdrops(picture, self.recipe.ignore)
                    if not self.accepts_blank and not picture.stored.getbbox():
                        raise UnreadableImage("every pixel is backdrop (see --ignore)")
                return Outcome(self.work(source, picture), picture.notes)
        except UnreadableImage as error:
            return Outcome(problem=str(error))
        except MemoryError as error:
            raise OutOfMemory(source.name) from error


def each_image(
    run: Run, images: Images, task: ImageTask[T], activity: str, lookup: "CacheLookup | None" = None
) -> Iterator[list[tuple[Source, T]]]:
    """Batches of results. An image that cannot be read is reported and left out."""
    executor, threads = run.workers()
    most_bytes = BATCH_BYTES * (REMOTE_BATCH_FACTOR if run.is_remote else 1)
    planned: deque[list[tuple[Source, Outcome | None]]] = deque()

    def unread_batches() -> Iterator[list[Source]]:
        for group in images.groups:
            known = lookup.recall(group) if lookup else [None] * len(group)
            for batch in _batches(zip(group, known, strict=True), most_bytes, task.batch_files):
                planned.append(batch)
                unread = [source for source, outcome in batch if outcome is None]
                yield [_absolute(source) for source in unread] if run.is_remote else unread

    done = 0
    for fresh in ordered_map(
        executor, partial(task.run, run.max_pixels), unread_batches(), 2 * threads + 2
    ):
        batch, computed = planned.popleft(), iter(fresh)
        if lookup:
            lookup.store([source for source, outcome in batch if outcome is None], fresh)
        results = []
        for source, known in batch:
            value, notes, problem = known or next(computed)
            for note in notes:
                run.note_file(source.name, note)
            if problem:
                run.skip(source.name, problem)
            else:
                results.append((source, value))
        done += len(batch)
        run.listener.progress(activity, done, images.total)
        if results:
            yield results
    run.listener.progress(activity, done, done)


class CacheLookup:
    """Outcomes in the feature cache."""

    def __init__(self, kind: Kind, max_pixels: int) -> None:
        self.cache = FeatureCache(
            f"{VERSION} {READER_VERSION} {kind.recipe.extraction} {max_pixels}"
        )
        self._dtype = kind.dtype

    def recall(self, sources: list[Source]) -> list[Outcome | None]:
        found = self.cache.get([source.stamp for source in sources])
        return [None if entry is None else self._outcome(entry) for entry in found]

    def store(self, sources: list[Source], outcomes: list[Outcome]) -> None:
        self.cache.put(
            (source.stamp, msgspec.msgpack.encode((outcome.value.tobytes(), outcome.notes)))
            for source, outcome in zip(sources, outcomes, strict=True)
            if source.stamp and not outcome.problem
        )

    def _outcome(self, entry: bytes) -> Outcome:
        numbers, notes = msgspec.msgpack.decode(entry)
        return Outcome(np.frombuffer(numbers, self._dtype), tuple(notes))


def _batches(
    entries: Iterable[tuple[Source, Outcome | None]], most_bytes: int, most_files: int
) -> Iterator[list[tuple[Source, Outcome | None]]]:
    batch, size, unread = [], 0, 0
    for source, known in entries:
        batch.append((source, Outcome(problem=source.problem) if source.problem else known))
        if known is None:
            size, unread = size + source.size, unread + 1
        if size >= most_bytes or unread >= most_files:
            yield batch
            batch, size, unread = [], 0, 0
    if batch:
        yield batch


def _absolute(source: Source) -> Source:
    is_path = isinstance(source.origin, str)
    return source._replace(origin=os.path.join(os.getcwd(), source.name)) if is_path else source
