"""Pair each image with its mask or its outlines, by path and stem."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from gmmcolor.arrays import Bytes
from gmmcolor.errors import GmmcolorError, UnreadableImage
from gmmcolor.files.annotations import BACKGROUND, read_class_names, read_outlines
from gmmcolor.files.staging import own_output
from gmmcolor.files.text import natural_order
from gmmcolor.images.archives import SEPARATOR
from gmmcolor.images.finding import Finder
from gmmcolor.images.masks import MaskClasses, read_mask
from gmmcolor.images.outlines import Outlines, Shape
from gmmcolor.images.picture import Picture
from gmmcolor.images.source import Source
from gmmcolor.settings import MAX_K, NO_CLASS, require

Key = tuple[str, ...]  # the parts of a path, with no suffix, in any letter case
Mask = str | Outlines  # the path of an image, or shapes

VOC_MASKS = "SegmentationClass"
_MASK_ENDING = re.compile(r"[_-]mask$")


@dataclass(frozen=True)
class MaskReader:
    """Gives an image's labels. It may be sent to another machine."""

    classes: MaskClasses
    max_pixels: int
    rest: int = NO_CLASS  # the class of what lies outside all outlines

    def __call__(self, source: Source, picture: Picture) -> Bytes:
        mask, size = source.mask, picture.full_size
        if isinstance(mask, Outlines):
            _require_size(mask.path, mask.size or size, source, size)
            return mask.draw(self.classes.names, self.rest, size)
        try:
            labels = read_mask(mask, self.classes, self.max_pixels)
        except UnreadableImage as error:
            raise UnreadableImage(f"its mask {mask} cannot be read: {error}") from None
        _require_size(mask, labels.shape[::-1], source, size)
        return labels


class MaskFolder:
    """What `--masks` names: a folder of masks or of JSON files, or one JSON file."""

    def __init__(self, path: str) -> None:
        require(os.path.exists(path), f"{path}: no such folder of masks")
        if os.path.isdir(os.path.join(path, VOC_MASKS)):
            path = os.path.join(path, VOC_MASKS)
        self._path = path
        self._masks: dict[Key, list[Mask]] = defaultdict(list)
        self._endings: dict[Key, list[Mask]] = defaultdict(list)
        self._owners: dict[int, str] = {}
        self._outlines = _spelled_alike(_find_outlines(path))
        for name, outlines in self._outlines:
            self._masks[key := _key(name)].append(outlines)
            for start in range(1, len(key)):  # COCO names folders that an INPUT may begin inside
                self._endings[key[start:]].append(outlines)
        if not self._outlines:
            require(os.path.isdir(path), f"{path} is no folder of masks, LabelMe file or COCO file")
            self._find_masks()

    def reader(self, given: MaskClasses | None, max_pixels: int) -> MaskReader:
        """With the classes that were given, or else those that the files name."""
        if not self._outlines:
            return MaskReader(given or read_class_names(self._path) or MaskClasses(), max_pixels)
        require(not given, f"{self._path} names its classes itself; leave out --class")
        drawn = {s.name for _, outlines in self._outlines for s in outlines.shapes if s.name}
        names = (BACKGROUND, *sorted(drawn - {BACKGROUND}, key=natural_order))
        require(len(names) <= MAX_K, f"{self._path} has more classes than the limit of {MAX_K}")
        # Whoever outlines some background has not meant all the rest to be that.
        return MaskReader(
            MaskClasses(names, (), from_files=True),
            max_pixels,
            NO_CLASS if BACKGROUND in drawn else 0,
        )

    def claim(self, source: Source) -> Mask | None:
        """The mask that has most of the image's path, and at least its relative path."""
        whole = _key(os.path.abspath(source.name).replace(SEPARATOR, "/"))
        relative = _key(source.relative)
        keys = [whole[start:] for start in range(len(whole) - len(relative))] + [relative]
        if SEPARATOR in source.name:  # `tar cf photos.tar photos/` keeps that folder
            keys.append(relative[1:])
        for known in (self._masks, self._endings):
            for key in keys:
                if found := [mask for mask in known.get(key, ()) if not _is_same(mask, source)]:
                    return self._only(found, source)
        return None

    def _find_masks(self) -> None:
        paths = Finder(own_output).expand(self._path)
        for found in paths:
            self._masks[_key(found.path[found.root :])].append(found.path)
        for found in paths:
            *folders, stem = _key(found.path[found.root :])
            if _MASK_ENDING.search(stem):
                self._masks[*folders, _MASK_ENDING.sub("", stem)].append(found.path)

    def _only(self, found: list[Mask], source: Source) -> Mask:
        mask, *others = found
        if others:
            raise GmmcolorError(
                f"{source.name} has two masks, {_file(mask)} and {_file(others[0])}; remove one"
            )
        owner = self._owners.setdefault(id(mask), source.name)
        if _key(owner) != _key(source.name):
            raise GmmcolorError(
                f"{owner} and {source.name} would both get the mask {_file(mask)}; "
                "put each mask in a subfolder named like its image's"
            )
        return mask


def _find_outlines(path: str) -> list[tuple[str, Outlines]]:
    if not os.path.isdir(path):
        is_json = path.lower().endswith(".json")
        return (is_json and read_outlines(path, os.path.basename(path))) or []
    found = []
    for file in sorted(Path(path).rglob("*.[jJ][sS][oO][nN]")):
        relative = file.relative_to(path)
        if file.is_file() and not any(part.startswith(".") for part in relative.parts):
            found += read_outlines(str(file), str(relative)) or []
    return found


def _spelled_alike(found: list[tuple[str, Outlines]]) -> list[tuple[str, Outlines]]:
    """Labels are typed, so `Lesion` is `lesion`. The commonest spelling stands."""
    counts = Counter(shape.name for _, own in found for shape in own.shapes if shape.name)
    usual = {name.casefold(): name for name, _ in reversed(counts.most_common())}
    if len(usual) == len(counts):
        return found

    def respelled(shape: Shape) -> Shape:
        return replace(shape, name=shape.name and usual[shape.name.casefold()])

    return [(path, replace(own, shapes=tuple(map(respelled, own.shapes)))) for path, own in found]


def _require_size(path: str, size: tuple[int, ...], source: Source, own: tuple[int, int]) -> None:
    if size != own:
        sizes = [f"{width} x {height}" for width, height in (size, own)]
        raise GmmcolorError(f"the mask {path} is {sizes[0]}, but {source.name} is {sizes[1]}")


def _is_same(mask: Mask, source: Source) -> bool:
    return isinstance(mask, str) and os.path.realpath(mask) == os.path.realpath(source.name)


def _file(mask: Mask) -> str:
    return mask if isinstance(mask, str) else mask.path


def _key(path: str) -> Key:
    return PurePath(unicodedata.normalize("NFC", os.path.splitext(path)[0]).casefold()).parts
