"""The files that `sort` copies, by their paths: on a disk, or inside an archive."""

import filecmp
import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from gmmcolor.images.archives.members import Member, find_member, open_member, with_data

READ_AHEAD_BYTES = 512 << 20


class Originals:
    def __init__(self) -> None:
        self._at_hand: dict[str, Member] = {}

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Those that come next. A compressed tar is quick only from front to back."""
        self._at_hand = {path: member for path in paths if (member := find_member(path))}
        room = READ_AHEAD_BYTES
        for path, member in sorted(self._at_hand.items(), key=lambda item: item[1].place):
            if (room := room - member.size) >= 0:
                self._at_hand[path] = with_data(member)

    def is_member(self, path: str) -> bool:
        return path in self._at_hand

    def is_readable(self, path: str) -> bool:
        if self.is_member(path):
            return not self._at_hand[path].problem
        return os.path.isfile(path) and os.access(path, os.R_OK)

    def name(self, path: str) -> str:
        """A member's may hold what some systems take for a folder or a drive."""
        if self.is_member(path):
            return re.sub(r"[\\:\x00]", "_", self._at_hand[path].name.rpartition("/")[2])
        return os.path.basename(path)

    def digest(self, path: str) -> str:
        with self._open(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def copy(self, path: str, target: Path) -> Path:
        if not self.is_member(path):
            return Path(shutil.copyfile(path, target))
        with self._open(path) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        return target

    def is_same(self, path: str, target: Path) -> bool:
        if not target.is_file():
            return False
        if self.is_member(path):
            return not target.is_symlink() and self.digest(path) == self.digest(str(target))
        if target.stat().st_ino and target.samefile(path):  # some network drives number all files 0
            return True
        if target.is_symlink():
            return os.path.realpath(target) == os.path.realpath(path)
        return filecmp.cmp(path, target, shallow=False)

    def _open(self, path: str) -> AbstractContextManager[IO[bytes]]:
        return open_member(self._at_hand[path]) if self.is_member(path) else open(path, "rb")
