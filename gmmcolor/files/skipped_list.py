"""`skipped.csv`, which all the commands that write into a folder share.

A hidden ledger keeps each command's rows apart, so that a rerun replaces only its own.
"""

import json
from pathlib import Path

from gmmcolor.files.manifest import PREFIX, Manifest, read_manifest
from gmmcolor.files.table import Skipped, Table
from gmmcolor.settings import TABLE_FORMATS

LEDGER = f"{PREFIX}skipped"
SKIPPED_FILES = {form: f"skipped.{form}" for form in TABLE_FORMATS}


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._lists: dict[str, tuple[str, list[Skipped]]]  # job -> its form and rows
        try:
            self._lists = {
                job: (form, [Skipped(str(path), str(reason)) for path, reason in rows])
                for job, (form, rows) in json.loads((folder / LEDGER).read_bytes()).items()
                if form in SKIPPED_FILES
            }
        except (FileNotFoundError, ValueError, AttributeError, TypeError):
            self._lists = {}

    def __bool__(self) -> bool:
        return bool(self._lists)

    def enter(self, job: str, form: str, rows: list[Skipped]) -> None:
        if rows:
            self._lists[job] = (form, rows)
        else:
            self._lists.pop(job, None)

    def tables(self) -> dict[str, Table]:
        """A table for each form in use. A row that several commands have is in it once."""
        merged: dict[str, dict[Skipped, None]] = {}
        for form, rows in self._lists.values():
            merged.setdefault(form, {}).update(dict.fromkeys(rows))
        return {form: Table.of_rows(Skipped._fields, list(rows)) for form, rows in merged.items()}

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(self._lists))


def shared_files(folder: Path) -> Manifest:
    """The ledger and its tables, with the hashes from every command that has written them."""
    shared: Manifest = {}
    for path in folder.glob(f"{PREFIX}*.json"):
        # One file alone was named by the user, as in `assign -o skipped.csv`.
        if len(manifest := read_manifest(path)) > 1:
            for name in manifest.keys() & {LEDGER, *SKIPPED_FILES.values()}:
                shared.setdefault(name, []).extend(manifest[name])
    return shared
