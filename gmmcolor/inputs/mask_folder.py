"""Pair each image with its mask, by path and stem."""

import os
from collections import defaultdict
from pathlib import PurePath

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.staging import own_output
from gmmcolor.images.finding import Finder, Source
from gmmcolor.settings import require

Key = tuple[str, ...]  # the parts of a path, with no suffix, in any letter case


class MaskFolder:
    def __init__(self, folder: str) -> None:
        require(os.path.isdir(folder), f"{folder}: no such folder of masks")
        self._masks: dict[Key, list[str]] = defaultdict(list)
        for found in Finder(own_output).expand(folder):
            self._masks[_key(found.path[found.root :])].append(found.path)
        self._owners: dict[str, str] = {}

    def claim(self, source: Source) -> str | None:
        """The mask that has most of the image's path, and at least its relative path."""
        whole, relative = _key(os.path.abspath(source.name)), _key(source.relative)
        keys = [whole[start:] for start in range(len(whole) - len(relative))] + [relative]
        found = next((self._masks[key] for key in keys if key in self._masks), None)
        if found is None or os.path.realpath(found[0]) == os.path.realpath(source.name):
            return None
        mask, *others = found
        if others:
            raise GmmcolorError(f"{source.name} has two masks, {mask} and {others[0]}; remove one")
        owner = self._owners.setdefault(mask, source.name)
        if _key(owner) != _key(source.name):
            raise GmmcolorError(
                f"{owner} and {source.name} would both get the mask {mask}; "
                "put each mask in a subfolder named like its image's"
            )
        return mask


def _key(path: str) -> Key:
    return PurePath(os.path.splitext(path)[0].casefold()).parts
