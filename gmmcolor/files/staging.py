"""Output files are written aside, then renamed into place together.

A hidden manifest per job records each file's hash, so a rerun can tell its own unedited files
from anything else.
"""

import hashlib
import json
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path

from gmmcolor.errors import GmmcolorError, UsageError

PREFIX = ".gmmcolor-"
Manifest = dict[str, list[str]]  # relative path -> the hashes that it may have


class Output:
    """One job's files in one folder. Use it as a context: leaving it normally commits."""

    def __init__(
        self,
        folder: Path,
        job: str,
        patterns: Iterable[str],
        force: bool,
        is_input: Callable[[Path], bool],
    ) -> None:
        """Refuses at once if something that is not ours matches one of the glob `patterns`."""
        self.folder, self._force, self._is_input = folder, force, is_input
        self._manifest_path = manifest_path(folder, job)
        self._earlier = read_manifest(self._manifest_path)
        self._written: set[str] = set()
        self._new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
        if not (self._new_folders[-1].parent if self._new_folders else folder).is_dir():
            raise UsageError(f"cannot write into {folder}: a file is in the way")
        for pattern in patterns:
            for path in folder.glob(pattern):
                self._check(path.relative_to(folder).as_posix())

    def __enter__(self) -> "Output":
        self.folder.mkdir(parents=True, exist_ok=True)
        self._stage = Path(tempfile.mkdtemp(".part", self._manifest_path.name, self.folder))
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                with _uninterrupted():
                    self._commit()
        finally:
            shutil.rmtree(self._stage, ignore_errors=True)
            with suppress(OSError):
                for folder in self._new_folders if failure else ():
                    folder.rmdir()

    def path(self, name: str) -> Path:
        """Where to write the file that will become `folder / name`."""
        if not self._stage.exists():  # a thread that outlived a failed run
            raise GmmcolorError("the run has ended")
        self._written.add(name)
        staged = self._stage / "new" / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def _check(self, name: str) -> None:
        target = self.folder / name
        if not os.path.lexists(target):
            return
        if self._is_input(target):
            raise UsageError(f"{target} is an input, which is never changed; choose another -o")
        if not target.is_file():
            raise GmmcolorError(f"{target} is in the way and is not a file; choose another -o")
        if not self._force and not self._is_unedited(name):
            why = "was edited" if name in self._earlier else "was not written by this command"
            raise GmmcolorError(f"{target} {why}; choose another -o, or replace it with --force")

    def _is_unedited(self, name: str) -> bool:
        target = self.folder / name
        return (
            name in self._earlier and target.is_file() and file_hash(target) in self._earlier[name]
        )

    def _commit(self) -> None:
        new = {name: [file_hash(self._stage / "new" / name)] for name in sorted(self._written)}
        for name in new:
            self._check(name)
        for name in new:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        # Until the last rename, the manifest owns both versions: a kill leaves nothing foreign.
        both = {n: self._earlier.get(n, []) + new.get(n, []) for n in (*self._earlier, *new)}
        (self._stage / "both").write_text(json.dumps(both))
        (self._stage / "final").write_text(json.dumps(new, indent=1))
        os.replace(self._stage / "both", self._manifest_path)
        for name in new:
            os.replace(self._stage / "new" / name, self.folder / name)
        for name in self._earlier.keys() - new.keys():
            if self._is_unedited(name) and not self._is_input(self.folder / name):
                (self.folder / name).unlink()
        os.replace(self._stage / "final", self._manifest_path)
        for abandoned in self.folder.glob(f"{escape(self._manifest_path.name)}*.part"):
            shutil.rmtree(abandoned, ignore_errors=True)


def manifest_path(folder: Path, job: str) -> Path:
    return folder / f"{PREFIX}{job}.json"


def read_manifest(path: Path) -> Manifest:
    """A damaged manifest owns nothing, and none owns anything outside its folder."""
    try:
        entries = json.loads(path.read_bytes()).items() if path.is_file() else ()
        return {
            name: list(hashes)
            for name, hashes in entries
            if not Path(name).anchor and ".." not in Path(name).parts
        }
    except (OSError, ValueError, AttributeError, TypeError):
        return {}


def own_output(folder: str, entries: list[str]) -> Iterator[str]:
    """The paths below a folder that its manifests claim."""
    for entry in entries:
        if entry.startswith(PREFIX) and entry.endswith(".json"):
            yield from map(os.path.normpath, read_manifest(Path(folder, entry)))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and a polite kill until the block ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda caught, _: held.append(caught)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
        for caught in held[:1]:
            signal.raise_signal(caught)
