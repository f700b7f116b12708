"""The rows of objects.csv."""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Array, Bools, Bytes, Floats, Ints
from gmmcolor.color.counts import KEY_MASK, distinct_keys, unpack
from gmmcolor.files.table import Column, Table
from gmmcolor.model import Model
from gmmcolor.settings import Names, listed, require

SPECK = 9  # pixels. Of smaller regions on real leaves, four in five were noise


@dataclass(frozen=True)
class Group:
    """The classes that one sort of object is made of."""

    name: str
    classes: tuple[int, ...]

    def mask(self, labels: Bytes) -> Bools:
        return np.logical_or.reduce([labels == label for label in self.classes])


def class_names(given: Names | int) -> list[str]:
    """From Python, a class's number may come as a number."""
    names = [given] if isinstance(given, int | np.integer) else listed(given)
    return list(dict.fromkeys(map(str, names)))


def class_number(model: Model, name: str, option: str) -> int:
    """By its name, or else by its number."""
    numbers = {str(number): number for number in range(len(model.names))}
    numbers |= {own: number for number, own in enumerate(model.names)}
    known = ", ".join(model.names)
    require(name in numbers, f"{option}: the model has no class {name!r}, only {known}")
    return numbers[name]


def parse_groups(model: Model, objects: Names) -> list[Group]:
    """From `ball`, `1`, `leaf=healthy+lesion` or `healthy+lesion`."""
    groups = []
    for text in class_names(objects):
        title, parts = "", [text]
        if text not in model.names:
            title, _, members = text.rpartition("=")
            parts = [part.strip() for part in members.split("+")]
        classes = tuple(dict.fromkeys(class_number(model, part, "--objects") for part in parts))
        groups.append(Group(title.strip() or "+".join(model.names[n] for n in classes), classes))
    require(len({group.name for group in groups}) == len(groups), "--objects repeats a name")
    return groups


@dataclass(frozen=True)
class ObjectMeter:
    model: Model
    groups: list[Group]
    split: bool
    min_area: int  # of an object that is listed
    has_units: bool

    def table(self, path: str, group: Group, pixels: Ints, labels: Bytes, mm: float) -> Table:
        """From packed pixels (H, W). `mm` is a pixel's width, or 0 if that is not known."""
        from gmmcolor.models.segmentation.objects import (
            boxes,
            drop_small_objects,
            find_objects,
            shapes,
        )

        height, width = labels.shape
        objects = find_objects(group.mask(labels), self.split)
        positions = drop_small_objects(objects, self.min_area)
        regions, keys = objects.ravel()[positions] - 1, pixels.ravel()[positions] & KEY_MASK
        area = np.bincount(regions)

        def mean(values: Array) -> Floats:
            return np.bincount(regions, values) / area

        y, x = np.divmod(positions, width)
        left, top, across, down = boxes(objects)
        length, breadth, perimeter = shapes(objects)
        colors = np.rint([mean(channel) for channel in unpack(keys).T]).astype(np.uint8).T
        reaches_end = (left + across == width) | (top + down == height)
        own: dict[str, Array] = {
            "x": mean(x),
            "y": mean(y),
            "area": area,
            "left": left,
            "top": top,
            "width": across,
            "height": down,
            "probability": mean(self._probabilities(group, keys)),
            "length_px": length,
            "width_px": breadth,
            "perimeter": perimeter,
            "circularity": np.minimum(4 * np.pi * area / perimeter**2, 1),
            "color": np.array([f"#{color.tobytes().hex()}" for color in colors], object),
            "touches_edge": (left == 0) | (top == 0) | reaches_end,
        }
        if self.has_units:
            sizes = {"area_mm2": area * mm**2, "length_mm": length * mm, "width_mm": breadth * mm}
            own |= {name: size if mm else np.full(len(area), None) for name, size in sizes.items()}
        classes = labels.ravel()[positions]
        for label in sorted({n for g in self.groups if len(g.classes) > 1 for n in g.classes}):
            own[f"share_{self.model.names[label]}"] = mean(classes == label)

        order = np.argsort(-area, kind="stable")
        heading: dict[str, Column] = {
            "path": [path] * len(order),
            "name": [group.name] * len(order),
            "object": np.arange(1, len(order) + 1),
        }
        return Table(heading | {name: column[order] for name, column in own.items()})

    def _probabilities(self, group: Group, keys: Ints) -> Floats:
        distinct = distinct_keys(keys)
        by_color = self.model.color_probabilities(unpack(distinct))[list(group.classes)].sum(axis=0)
        return by_color.clip(0, 1)[distinct.searchsorted(keys)]
