"""Gather labeled examples from folders, masks or a table's column."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.color.counts import PIXEL, count_pixels
from gmmcolor.errors import GmmcolorError, UnreadableImage
from gmmcolor.files.staging import own_output
from gmmcolor.files.text import natural_order
from gmmcolor.images.finding import Finder, Source
from gmmcolor.images.masks import MaskClasses, parse_classes, read_mask
from gmmcolor.images.picture import Picture
from gmmcolor.models.examples import ColorExamples, Examples, RowExamples
from gmmcolor.settings import NO_CLASS, Recipe, require
from gmmcolor.workflows.batches import join_features
from gmmcolor.workflows.inputs import Inputs
from gmmcolor.workflows.pipeline import Images, Job, each_image
from gmmcolor.workflows.run import PathName, Run

ClassArgument = Mapping[str, int | str] | Iterable[str]


@dataclass(frozen=True)
class Labeled:
    examples: Examples
    coverage: float = 1.0  # the share of pixels that masks label
    can_hold_out: bool = True  # rows of pixels do not say which image they are from


def gather_examples(
    run: Run,
    inputs: Inputs,
    recipe: Recipe,
    masks: PathName | None,
    classes: ClassArgument | None,
    whole_images: bool = False,
) -> Labeled:
    """With `whole_images`, a folder's label goes to the image even under a pixel recipe."""
    require(masks is not None or not classes, "--class names the values in masks; give --masks")
    if masks is not None:
        require(recipe.kind == "pixels", f"--masks label pixels, not {recipe.kind} features")
        return _from_masks(run, inputs.images("--masks"), recipe, masks, parse_classes(classes))

    swatches = recipe.kind == "pixels" and not inputs.stored.has_tables and not whole_images
    colors, parts = ColorExamples(), []
    rows: dict[str, list[int]] = defaultdict(list)
    count, numbered = 0, False
    for batch in inputs.batches(recipe):
        require(batch.labels is not None, "say which column holds the classes, with --label")
        for index, label in enumerate(batch.labels or ()):
            if not label:
                run.note_file(str(batch.names[index]), "left out for having no class")
            elif swatches:
                colors.add(label, colors.images.get(label, 0), batch.features[index])
            else:
                rows[label].append(count + index)
        count += len(batch.names)
        numbered |= isinstance(batch.names, np.ndarray)
        parts += [] if swatches else [batch.features]
    if not count:
        raise run.nothing_read()
    if not rows and not colors.images:
        raise GmmcolorError("no input has a class; use a folder per class, --masks or --label")
    if swatches:
        colors.images = {
            name: colors.images[name] for name in sorted(colors.images, key=natural_order)
        }
        return Labeled(colors)
    by_class = {name: np.array(rows[name]) for name in sorted(rows, key=natural_order)}
    examples = RowExamples(join_features(parts), by_class)
    return Labeled(examples, can_hold_out=recipe.kind == "table" or not numbered)


def _from_masks(
    run: Run, images: Images, recipe: Recipe, folder: PathName, classes: MaskClasses
) -> Labeled:
    folder = os.fspath(folder)
    require(os.path.isdir(folder), f"{folder}: no such folder of masks")
    masks: dict[str, list[str]] = defaultdict(list)
    for found in Finder(own_output).expand(folder):
        masks[_stem(found.path[found.root :])].append(found.path)
    unmasked: list[str] = []

    def has_mask(source: Source) -> bool:
        own = masks.get(_stem(source.relative))
        return bool(own and os.path.realpath(own[0]) != os.path.realpath(source.name))

    def paired() -> Iterator[list[Source]]:
        for group in images.groups:
            unmasked.extend(s.name for s in group if not has_mask(s))
            yield list(filter(has_mask, group))

    job = Job(partial(_class_tables, masks, classes, run.max_pixels), recipe)
    examples, count, labeled, pixels = ColorExamples(classes.names), 0, 0, 0
    for results in each_image(run, Images(paired()), job, "reading"):
        for _, (tables, own_labeled, own_pixels) in results:
            for name, table in zip(classes.names, tables, strict=True):
                examples.add(name, count, table)
            count, labeled, pixels = count + 1, labeled + own_labeled, pixels + own_pixels
    if not count and unmasked and not run.skipped:
        raise GmmcolorError(
            f"no mask in {folder} matches any image, such as {unmasked[0]}; a mask has its "
            "image's relative path and stem"
        )
    if not count:
        raise run.nothing_read()
    if unmasked:
        run.note(f"left out {len(unmasked):,} images with no mask, such as {unmasked[0]}")
    if not labeled:
        raise GmmcolorError(f"the masks in {folder} hold none of the classes' values; see --class")
    return Labeled(examples, labeled / pixels)


def _stem(relative: str) -> str:
    return os.path.splitext(relative)[0].casefold()


def _class_tables(
    masks: dict[str, list[str]],
    classes: MaskClasses,
    max_pixels: int,
    source: Source,
    picture: Picture,
) -> tuple[list[Array], int, int]:
    """Each class's colors in one image; how many pixels are labeled, and out of how many."""
    path, *others = masks[_stem(source.relative)]
    if others:
        raise GmmcolorError(f"{source.name} has two masks, {path} and {others[0]}; remove one")
    try:
        labels = read_mask(path, classes, max_pixels)
    except UnreadableImage as error:
        raise UnreadableImage(f"its mask {path} cannot be read: {error}") from None
    if labels.shape[::-1] != picture.full_size:
        sizes = [f"{width} x {height}" for width, height in (labels.shape[::-1], picture.full_size)]
        raise GmmcolorError(f"the mask {path} is {sizes[0]}, but {source.name} is {sizes[1]}")
    pixels = np.asarray(picture.upright().convert("RGBA")).view(PIXEL)[..., 0]
    tables = [count_pixels(pixels[labels == label]) for label in range(len(classes.names))]
    return tables, int(np.count_nonzero(labels != NO_CLASS)), labels.size
