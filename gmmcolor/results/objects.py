"""The rows of objects.csv."""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Bools, Bytes, Floats, Ints
from gmmcolor.color.counts import KEY_MASK, distinct_keys, unpack
from gmmcolor.files.table import Column, Table
from gmmcolor.model import Model
from gmmcolor.settings import Names, listed, require


@dataclass(frozen=True)
class Group:
    """The classes that one sort of object is made of."""

    name: str
    classes: tuple[int, ...]

    def mask(self, labels: Bytes) -> Bools:
        return np.logical_or.reduce([labels == label for label in self.classes])


def class_numbers(model: Model, names: Names, option: str) -> list[int]:
    for name in listed(names):
        known = ", ".join(model.names)
        require(name in model.names, f"{option}: the model has no class {name!r}, only {known}")
    return [model.names.index(name) for name in dict.fromkeys(listed(names))]


def parse_groups(model: Model, objects: Names) -> list[Group]:
    """From `ball`, `leaf=healthy+lesion` or `healthy+lesion`."""
    groups = []
    for text in dict.fromkeys(listed(objects)):
        name, parts = text, [text]
        if text not in model.names:
            title, _, members = text.rpartition("=")
            name, parts = title.strip() or text, [part.strip() for part in members.split("+")]
        groups.append(Group(name, tuple(class_numbers(model, parts, "--objects"))))
    require(len({group.name for group in groups}) == len(groups), "--objects repeats a name")
    return groups


@dataclass(frozen=True)
class ObjectMeter:
    model: Model
    groups: list[Group]
    split: bool
    min_area: int
    has_units: bool

    def tables(self, path: str, pixels: Ints, labels: Bytes, pixel_mm: float) -> list[Table]:
        """One for each group, from packed pixels (H, W). `pixel_mm` is 0 if it is not known."""
        return [self._table(path, group, pixels, labels, pixel_mm) for group in self.groups]

    def _table(self, path: str, group: Group, pixels: Ints, labels: Bytes, mm: float) -> Table:
        from gmmcolor.models.segmentation.objects import find_objects, shapes
        from gmmcolor.models.segmentation.regions import measure

        mask, (height, width) = group.mask(labels), labels.shape
        objects, positions = find_objects(mask, self.split), np.flatnonzero(mask)
        regions, keys = objects.ravel()[positions] - 1, pixels.ravel()[positions] & KEY_MASK
        own = measure(positions, regions, width, self._probabilities(group, keys))
        area, left, top = own["area"], own["left"], own["top"]

        def mean(values: Bytes | Bools) -> Floats:
            return np.bincount(regions, values) / area

        length, breadth, perimeter = shapes(objects)
        colors = np.rint([mean(channel) for channel in unpack(keys).T]).astype(np.uint8).T
        reaches_end = (left + own["width"] == width) | (top + own["height"] == height)
        own |= {
            "length_px": length,
            "width_px": breadth,
            "perimeter": perimeter,
            "circularity": np.minimum(4 * np.pi * area / perimeter**2, 1),
            "color": np.array([f"#{color.tobytes().hex()}" for color in colors], object),
            "touches_edge": (left == 0) | (top == 0) | reaches_end,
        }
        if self.has_units:
            sizes = {"area_mm2": area * mm**2, "length_mm": length * mm, "width_mm": breadth * mm}
            own |= {name: x if mm else np.full(len(area), None) for name, x in sizes.items()}
        classes = labels.ravel()[positions]
        for label in sorted({n for g in self.groups if len(g.classes) > 1 for n in g.classes}):
            own[f"share_{self.model.names[label]}"] = mean(classes == label)

        order = np.argsort(-area, kind="stable")
        order = order[area[order] >= self.min_area] if self.split else order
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
