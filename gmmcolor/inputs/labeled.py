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
from gmmcolor.files.text import natural_order
from gmmcolor.images.finding import Source
from gmmcolor.images.masks import MaskClasses, parse_classes, read_mask
from gmmcolor.images.picture import Picture
from gmmcolor.inputs.examples import ColorExamples, Examples, RowExamples
from gmmcolor.inputs.mask_folder import MaskFolder
from gmmcolor.inputs.reading import Inputs
from gmmcolor.runtime.batches import join_features
from gmmcolor.runtime.pipeline import Images, ImageTask, each_image
from gmmcolor.runtime.run import Run
from gmmcolor.settings import NO_CLASS, PathName, Recipe, require

ClassArgument = Mapping[str, int | str] | Iterable[str]


@dataclass(frozen=True)
class Labeled:
    examples: Examples
    coverage: float = 1.0  # the share of pixels that masks label
    can_hold_out: bool = True  # rows of pixels do not say which image they are from


def gather_examples(
    run: Run,
    inputs: Inputs,
    masks: PathName | None,
    classes: ClassArgument | None,
    whole_images: bool = False,
) -> Labeled:
    """With `whole_images`, a folder's label goes to the image even under a pixel recipe."""
    kind = inputs.kind
    require(masks is not None or not classes, "--class names the values in masks; give --masks")
    if masks is not None:
        require(kind.per_pixel, f"--masks label pixels, not {kind.recipe.kind} features")
        return _from_masks(
            run, inputs.arguments.images("--masks"), kind.recipe, masks, parse_classes(classes)
        )

    swatches = inputs.has_color_tables and not whole_images
    colors, parts = ColorExamples(), []
    rows: dict[str, list[int]] = defaultdict(list)
    count, numbered = 0, False
    for batch in inputs.batches():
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
        if not swatches:
            parts.append(batch.features)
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
    examples = RowExamples(join_features(parts), by_class, inputs.has_color_tables)
    return Labeled(examples, can_hold_out=not kind.reads_images or not numbered)


def _from_masks(
    run: Run, images: Images, recipe: Recipe, folder: PathName, classes: MaskClasses
) -> Labeled:
    masks, unmasked = MaskFolder(os.fspath(folder)), list[str]()

    def paired() -> Iterator[list[Source]]:
        for group in images.groups:
            found = [masks.claim(source) for source in group]
            unmasked.extend(s.name for s, mask in zip(group, found, strict=True) if mask is None)
            yield [
                source._replace(mask=mask)
                for source, mask in zip(group, found, strict=True)
                if mask
            ]

    task = ImageTask(partial(_class_tables, classes, run.max_pixels), recipe)
    examples, count, labeled, pixels = ColorExamples(classes.names), 0, 0, 0
    for results in each_image(run, Images(paired()), task, "reading"):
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


def _class_tables(
    classes: MaskClasses,
    max_pixels: int,
    source: Source,
    picture: Picture,
) -> tuple[list[Array], int, int]:
    """Each class's colors in one image; how many pixels are labeled, and out of how many."""
    path = source.mask
    assert path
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
