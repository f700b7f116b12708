"""What one call of a public function holds: threads, limits, notes and output folders."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from gmmcolor.errors import GmmcolorError, UsageError, system_errors
from gmmcolor.files.skipped_list import SKIPPED_FILES
from gmmcolor.files.staging import Output, Outputs, own_output
from gmmcolor.files.table import Result, Skipped, Table
from gmmcolor.files.table_writing import write_tables
from gmmcolor.images.finding import Finder
from gmmcolor.models.context import Context
from gmmcolor.parallel import usable_cpus
from gmmcolor.runtime.libraries import library_settings
from gmmcolor.settings import VERSION, PathName, RunOptions, require

if TYPE_CHECKING:
    from gmmcolor.parallel.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R", bound=Result)

EXAMPLES_PER_NOTE = 5


class Run:
    """A context for one call of a public function."""

    def __init__(self, options: RunOptions) -> None:
        self.options, self.listener = options, options.listener
        self.jobs = options.jobs or usable_cpus()
        self.max_pixels, self.force = options.max_pixels, options.force
        self.finder = Finder(own_output)
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self.cleanup = ExitStack()
        self._file_notes: dict[str, list[str]] = {}

    def __enter__(self) -> "Run":
        self.cleanup.enter_context(system_errors())  # first, so that it also covers the commit
        self.cleanup.enter_context(library_settings)
        self._outputs = self.cleanup.enter_context(Outputs())
        self.cleanup.callback(self.finder.close)
        self.threads = ThreadPoolExecutor(self.jobs)
        self.cleanup.callback(self.threads.shutdown, wait=False, cancel_futures=True)
        return self

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        self.cleanup.__exit__(kind, error, trace)

    @property
    def is_remote(self) -> bool:
        return self.options.scheduler is not None

    @property
    def context(self) -> Context:
        return Context(self.map, self.listener)

    def map(self, function: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
        """In order, and on the threads if there is anything to share."""
        return (self.threads.map if min(self.jobs, len(items)) > 1 else map)(function, items)

    @cached_property
    def processes(self) -> Executor:
        from gmmcolor.parallel.processes import process_pool

        return self.cleanup.enter_context(process_pool(self.jobs))

    @cached_property
    def cluster(self) -> "Cluster":
        from gmmcolor.parallel.cluster import Cluster

        return self.cleanup.enter_context(Cluster(self.options.scheduler or "", VERSION, self.note))

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.listener.note(text)

    def note_file(self, path: str, text: str) -> None:
        """Like notes are gathered, and told once at the end."""
        self._file_notes.setdefault(text, []).append(path)

    def skip(self, path: str, reason: str) -> None:
        if self.options.strict:
            raise GmmcolorError(f"{path}: {reason} (stopping because of --strict)")
        self.skipped.append(Skipped(path, reason))
        self.listener.skipped(path, reason)

    def nothing_read(self) -> GmmcolorError:
        if self.skipped:
            return GmmcolorError(f"no input could be read ({len(self.skipped):,} skipped)")
        return GmmcolorError(
            "no images found in the inputs; for archives or tables in subfolders, name the files"
        )

    def output(self, folder: PathName | None, job: str, patterns: Iterable[str]) -> Output | None:
        """A job's folder, checked now and committed when the run ends well."""
        if folder is None:
            return None
        require(os.fspath(folder), "-o is empty; give a folder")
        self.finder.destination = os.path.realpath(folder)
        patterns = list(patterns)
        lists_skipped = any(name in patterns for name in SKIPPED_FILES.values())
        output = Output(Path(folder), job, self.force, self.finder.has_seen, lists_skipped)
        return self._outputs.add(output, patterns)

    def output_file(self, path: PathName, command: str) -> Path:
        """Where to write what will become `path`. Each such file has a manifest of its own."""
        target = Path(path)
        if not os.path.basename(path) or target.is_dir():
            raise UsageError(f"{command} writes a file, and {os.fspath(path)!r} names a folder")
        output = Output(target.parent, f"{command}-{target.name}", self.force, self.finder.has_seen)
        return self._outputs.add(output, [escape(target.name)]).path(target.name)

    def write_tables(self, output: Output, form: str, **tables: Table | None) -> None:
        """Write those that there are, and the list of skipped files."""
        output.list_skipped(form, self.skipped)
        for name, table in tables.items():
            if table is not None:
                write_tables(output.path(f"{name}.{form}"), [table], form)

    def finish(self, result: R) -> R:
        for text, paths in self._file_notes.items():
            distinct = list(dict.fromkeys(paths))
            more = len(distinct) - EXAMPLES_PER_NOTE
            examples = ", ".join(distinct[:EXAMPLES_PER_NOTE])
            if more > 0:
                examples += f" and {more:,} more"
            self.note(f"{text}: {examples}")
        self.listener.progress("", 0, 0)  # no task is left
        result.skipped, result.notes = self.skipped, self.notes
        return result


def table_files(form: str, *names: str) -> list[str]:
    return [*(f"{name}.{form}" for name in names), SKIPPED_FILES[form]]
