"""Output files are written aside, then renamed into place: all of them, or none."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath

from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files import disk
from gmmcolor.files.manifest import (
    Manifest,
    file_hash,
    is_manifest,
    manifest_path,
    read_manifest,
    write_manifest,
)
from gmmcolor.files.scratch import Scratch
from gmmcolor.files.signals import uninterrupted
from gmmcolor.files.skipped_list import LEDGER, SKIPPED_FILES, Ledger, shared_files
from gmmcolor.files.table import Skipped
from gmmcolor.files.table_writing import write_tables


class Output:
    """One job's files in one folder."""

    def __init__(
        self,
        folder: Path,
        job: str,
        force: bool,
        is_input: Callable[[Path], bool],
        lists_skipped: bool = False,
    ) -> None:
        self.folder, self._job, self._force, self._is_input = folder, job, force, is_input
        self._lists_skipped = lists_skipped
        self._manifest_path = manifest_path(folder, job)
        self._scratch = Scratch(folder)
        self._staged: dict[str, Path] = {}
        self._skipped: tuple[str, list[Skipped]] | None = None
        self._new_folders = [path for path in (folder, *folder.parents) if not path.exists()]

    def open(self, patterns: Iterable[str]) -> None:
        """Refuses at once if something that is not ours matches one of the glob `patterns`."""
        if not (self._new_folders[-1].parent if self._new_folders else self.folder).is_dir():
            raise UsageError(f"cannot write into {self.folder}: a file is in the way")
        self._scratch.create()
        self._wait_and_read_manifest()
        for pattern in patterns:
            if "/" in pattern:
                self._check_subfolder(self.folder / pattern.partition("/")[0])
            for path in self.folder.glob(pattern):
                self._check(path.relative_to(self.folder).as_posix())
        if self._lists_skipped:
            self._scratch.end_turn()

    def path(self, name: str) -> Path:
        """Where to write the file that will become `folder / name`."""
        for subfolder in disk.folders_between(self.folder, name):
            self._check_subfolder(subfolder)
        return self._staged.setdefault(name, self._scratch.new_path(PurePath(name).suffix))

    def list_skipped(self, form: str, rows: list[Skipped]) -> None:
        self._skipped = form, rows

    def prepare(self) -> None:
        """The slow half of a commit, which changes nothing that a user sees."""
        self._wait_and_read_manifest()  # another run may have finished here meanwhile
        if self._skipped:
            self._stage_skipped(*self._skipped)
        new = {name: [file_hash(path)] for name, path in sorted(self._staged.items())}
        self._manifests = self._scratch.new_path(), self._scratch.new_path()
        write_manifest(self._manifests[0], _merged(self._earlier, new))
        write_manifest(self._manifests[1], new)
        disk.flush_files([*self._staged.values(), *self._manifests])

    def install(self, undo: ExitStack) -> None:
        """Rename the files into place. `undo` is told how to take back each step."""
        # Until the last rename, the manifest owns both versions: a kill leaves nothing foreign.
        both, final = self._manifests
        self._replace(self._manifest_path, both, undo)
        # Stale files go first: where a disk ignores letter case, one may hold a new file's name.
        for name in self._earlier.keys() - self._staged.keys():
            if self._is_unedited(name) and not self._is_input(self.folder / name):
                self._set_aside(self.folder / name, undo)
        subfolders = {sub for n in self._staged for sub in disk.folders_between(self.folder, n)}
        for subfolder in sorted(subfolders):
            self._check_subfolder(subfolder)
            if not subfolder.exists():
                subfolder.mkdir()
                undo.callback(_remove_if_empty, subfolder)
        for name in self._staged:
            self._check(name)
        for name, staged in sorted(self._staged.items()):
            self._replace(self.folder / name, staged, undo)
        self._replace(self._manifest_path, final, undo)
        disk.flush_folders([*subfolders, self.folder, *(new.parent for new in self._new_folders)])

    def close(self) -> None:
        self._scratch.remove()
        for folder in self._new_folders:
            _remove_if_empty(folder)

    def _wait_and_read_manifest(self) -> None:
        shared: Manifest = {}
        if self._lists_skipped:
            self._scratch.wait_for_turn()
            shared = shared_files(self.folder)
        self._earlier = _merged(read_manifest(self._manifest_path), shared)

    def _stage_skipped(self, own_form: str, rows: list[Skipped]) -> None:
        ledger = Ledger(self.folder)
        ledger.enter(self._job, own_form, rows)
        if ledger:
            ledger.write(self.path(LEDGER))
        for form, table in ledger.tables().items():
            name = SKIPPED_FILES[form]
            if form == own_form or self._is_unedited(name):
                write_tables(self.path(name), [table], form)

    def _check_subfolder(self, path: Path) -> None:
        if disk.is_link(path):
            raise GmmcolorError(
                f"{path} is a link, and nothing outside -o is changed; "
                "remove the link, or choose another -o"
            )
        if path.exists() and not path.is_dir():
            raise GmmcolorError(f"{path} is in the way and is not a folder; choose another -o")

    def _check(self, name: str) -> None:
        target = self.folder / name
        if not os.path.lexists(target):
            return
        if self._is_input(target):
            raise UsageError(f"{target} is an input, which is never changed; choose another -o")
        if not target.is_file():
            raise GmmcolorError(f"{target} is in the way and is not a file; choose another -o")
        disk.require_closed(target)
        if not self._force and name != LEDGER and not self._is_unedited(name):
            why = "was edited" if name in self._earlier else "was not written by this command"
            raise GmmcolorError(f"{target} {why}; choose another -o, or replace it with --force")

    def _is_unedited(self, name: str) -> bool:
        """Whether an earlier run wrote this. A file behind a link has left our folder."""
        target = self.folder / name
        if name not in self._earlier or not target.is_file():
            return False
        if any(map(disk.is_link, disk.folders_between(self.folder, name))):
            return False
        return file_hash(target) in self._earlier[name]

    def _replace(self, target: Path, staged: Path, undo: ExitStack) -> None:
        if not target.is_file():
            disk.move(staged, target, shown=target)
            undo.callback(disk.move, target, staged, shown=target)
            return
        disk.copy_permissions(target, staged)
        old = self._scratch.new_path()
        if disk.try_link(target, old):  # so that a reader never finds the name missing
            undo.callback(disk.move, old, target, shown=target)
        else:
            self._set_aside(target, undo)
        disk.move(staged, target, shown=target)

    def _set_aside(self, target: Path, undo: ExitStack) -> None:
        old = self._scratch.new_path()
        disk.move(target, old, shown=target)
        undo.callback(disk.move, old, target, shown=target)


class Outputs:
    """All that one run writes. Use it as a context: leaving it normally commits."""

    def __init__(self) -> None:
        self._outputs: list[Output] = []

    def add(self, output: Output, patterns: Iterable[str]) -> Output:
        self._outputs.append(output)  # first, so that no signal can come between making and owning
        output.open(patterns)
        return output

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if not self._outputs:
            return
        try:
            if failure is None:
                self._commit()
        finally:
            self._close()

    def _commit(self) -> None:
        for output in self._outputs:
            output.prepare()
        with uninterrupted():
            with ExitStack() as undo:
                for output in self._outputs:
                    output.install(undo)
                undo.pop_all()
            self._close()  # now, since a held signal may end the process

    def _close(self) -> None:
        with uninterrupted():
            while self._outputs:
                self._outputs.pop().close()


def own_output(folder: str, entries: list[str]) -> Iterator[str]:
    """The paths below a folder that its manifests claim."""
    for entry in filter(is_manifest, entries):
        yield from map(os.path.normpath, read_manifest(Path(folder, entry)))


def _merged(first: Manifest, second: Manifest) -> Manifest:
    return {name: first.get(name, []) + second.get(name, []) for name in (*first, *second)}


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
