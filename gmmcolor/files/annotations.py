"""What labeling tools write: LabelMe and COCO JSON, and the class names of VOC and CVAT."""

import os
import re
from collections import defaultdict
from pathlib import Path

import msgspec

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.text import decoded
from gmmcolor.images.masks import MaskClasses, Value
from gmmcolor.images.outlines import Outlines, Shape
from gmmcolor.settings import MAX_K

BACKGROUND = "background"
NAME_FILES = ("labelmap.txt", "class_names.txt", "labels.txt", "classes.txt")
_IGNORED = "__ignore__"
_CVAT_LINE = re.compile(r"(.+?)\s*:\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*(?::.*)?")


class _LabelMeShape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    mask: str | None = None


class _CocoImage(msgspec.Struct):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None


class _CocoRuns(msgspec.Struct):
    counts: str | tuple[int, ...]


class _CocoAnnotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[float]] | _CocoRuns | None = None


class _CocoCategory(msgspec.Struct):
    id: int | str
    name: str


class _Document(msgspec.Struct, rename="camel"):
    """The keys of both formats."""

    shapes: list[_LabelMeShape] | None = None
    image_width: int | None = None
    image_height: int | None = None
    images: list[_CocoImage] = []
    annotations: list[_CocoAnnotation] | None = None
    categories: list[_CocoCategory] = []


def read_outlines(path: str, name: str) -> list[tuple[str, Outlines]] | None:
    """Each image's path and shapes. A LabelMe file goes by `name`. None for other JSON."""
    text = decoded(Path(path).read_bytes(), path)
    if not re.search(r'"(shapes|annotations)"\s*:', text):
        return None
    try:
        document = msgspec.json.decode(text, type=_Document, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise GmmcolorError(f"{path} is not a usable LabelMe or COCO file: {error}") from None
    if document.shapes is None:
        return None if document.annotations is None else _coco(path, document)
    shapes = tuple(
        Shape(_class_name(s.label), s.shape_type or "polygon", tuple(s.points), s.mask or "")
        for s in document.shapes
    )
    return [(name, Outlines(path, _size(document.image_width, document.image_height), shapes))]


def read_class_names(folder: str) -> MaskClasses | None:
    """From a list in a folder of masks, or beside it: a name a line, or CVAT's `name:r,g,b`."""
    beside = os.path.normpath(os.path.join(folder, os.pardir))
    # Beside the folder, a file with a name as plain as labels.txt may be anything.
    places = [Path(folder, name) for name in NAME_FILES] + [Path(beside, n) for n in NAME_FILES[:2]]
    path = next((place for place in places if place.is_file()), None)
    if path is None:
        return None
    lines = [line.strip() for line in decoded(path.read_bytes(), str(path)).splitlines()]
    lines = [line for line in lines if line and line[0] != "#" and line != _IGNORED]
    values: dict[str, Value] = {}
    for index, line in enumerate(lines):
        if match := _CVAT_LINE.fullmatch(line):
            name, value = match[1], (int(match[2]), int(match[3]), int(match[4]))
            if max(value) > 255:
                raise GmmcolorError(f"{path}: the color of {name} is not from 0 to 255")
            values[_class_name(name) or name] = value
        elif re.search(r":.*\d.*:", line):
            raise GmmcolorError(f"{path}: {line!r} is not name:r,g,b::")
        else:
            values[_class_name(line.removesuffix(":::")) or line] = index
    if not 2 <= len(set(values.values())) == len(lines) <= MAX_K:
        raise GmmcolorError(f"{path} must list 2 to {MAX_K} classes, each name and color once")
    return MaskClasses(tuple(values), tuple(values.values()), from_files=True)


def _coco(path: str, document: _Document) -> list[tuple[str, Outlines]]:
    names = {category.id: _class_name(category.name) for category in document.categories}
    shapes: dict[int | str, list[Shape]] = defaultdict(list)
    for annotation in document.annotations or ():
        if annotation.category_id not in names:
            raise GmmcolorError(f"{path}: category {annotation.category_id} is not listed")
        name, outline = names[annotation.category_id], annotation.segmentation
        if not outline:
            raise GmmcolorError(
                f"{path}: a {name} has a box but no segmentation; export polygons or masks"
            )
        own = shapes[annotation.image_id]
        if isinstance(outline, _CocoRuns):
            own.append(Shape(name, "runs", pixels=outline.counts))
        else:
            corners = (tuple(zip(flat[::2], flat[1::2], strict=False)) for flat in outline)
            own += [Shape(name, "polygon", points) for points in corners]
    return [
        (
            image.file_name.replace("\\", "/"),
            Outlines(path, _size(image.width, image.height), tuple(shapes[image.id])),
        )
        for image in document.images
        if image.id in shapes  # tools also list the images that nobody has got to yet
    ]


def _class_name(label: str) -> str | None:
    name = label.strip()
    if name.strip("_").casefold() == BACKGROUND:
        return BACKGROUND
    return None if name in (_IGNORED, "") else name


def _size(width: int | None, height: int | None) -> tuple[int, int] | None:
    return (width, height) if width and height else None
