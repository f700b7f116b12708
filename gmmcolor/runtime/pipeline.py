"""Run a task over images: in batches, in input order, and past the cache."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from gmmcolor.files.text import UniqueNames
from gmmcolor.images.source import Source, read_ahead
from gmmcolor.parallel import ordered_map
from gmmcolor.runtime.lookup import CacheLookup
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask, Outcome
from gmmcolor.runtime.workers import Workers

T = TypeVar("T")
Entry = tuple[Source, Outcome | None]  # with its outcome, if that is known without reading it


@dataclass(frozen=True)
class Images:
    """Sources in groups, as they become known, and about how many there are."""

    groups: Iterable[list[Source]]
    total: int | None = None
    archive_bytes: int = 0  # of those whose members are not counted yet
    in_memory: bool = False  # none of them is a file

    @classmethod
    def of(cls, sources: list[Source]) -> "Images":
        return cls([sources], len(sources))


def with_output_stems(images: Images) -> Images:
    """The same images, each with a `relative` path that has no suffix and is its own."""
    names = UniqueNames()

    def renamed(source: Source) -> Source:
        stem = os.path.splitext(source.relative)[0].replace(os.sep, "/")
        return source._replace(relative=names.claim(stem))

    return replace(images, groups=(list(map(renamed, group)) for group in images.groups))


def each_image(
    run: Run, images: Images, task: ImageTask[T], activity: str, lookup: CacheLookup | None = None
) -> Iterator[list[tuple[Source, T]]]:
    """Batches of results. An image that cannot be read is reported and left out."""
    workers = Workers(run, task, images.total, images.archive_bytes)
    planned: deque[tuple[list[Entry], list[Source]]] = deque()

    def unread_batches() -> Iterator[list[Source]]:
        for group in images.groups:
            known = lookup.recall(group) if lookup else [None] * len(group)
            entries = zip(group, known, strict=True)
            for batch in _batches(entries, workers.batch_bytes, workers.batch_files):
                unread = [_read_ahead(source) for source, outcome in batch if outcome is None]
                planned.append((batch, unread))
                yield unread

    outcomes_by_batch: Iterator[list[Outcome]]
    if images.in_memory and images.total == 1:  # for one frame, threads would double the time
        outcomes_by_batch = map(workers.read_here, unread_batches())
    else:
        outcomes_by_batch = ordered_map(
            workers, workers.read_here, unread_batches(), workers.window
        )
    done = 0
    for outcomes in outcomes_by_batch:
        batch, unread = planned.popleft()
        outcomes = workers.completed(unread, outcomes)
        if lookup:
            lookup.store(unread, outcomes)
        results, fresh = [], iter(outcomes)
        for source, known in batch:
            value, notes, problem, _ = known or next(fresh)
            for note in notes:
                run.note_file(source.name, note)
            if problem:
                run.skip(source.name, problem)
            else:
                results.append((_without_data(source), value))
        done += len(batch)
        run.listener.progress(activity, done, images.total)
        if results:
            yield results
    run.listener.progress(activity, done, done)


def _batches(entries: Iterable[Entry], most_bytes: int, most_files: int) -> Iterator[list[Entry]]:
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


def _read_ahead(source: Source) -> Source:
    origin = read_ahead(source.origin)
    return source if origin is source.origin else source._replace(origin=origin)


def _without_data(source: Source) -> Source:
    """Callers may keep a source for long."""
    origin = source.origin
    if isinstance(origin, tuple) and origin.data is not None:
        return source._replace(origin=origin._replace(data=None))
    return source
