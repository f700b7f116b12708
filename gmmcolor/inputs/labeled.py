"""Gather labeled examples from folders, masks or a table's column."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.annotations import BACKGROUND
from gmmcolor.files.text import natural_order
from gmmcolor.images.masks import parse_classes
from gmmcolor.inputs.examples import ColorExamples, Examples, RowExamples
from gmmcolor.inputs.masked import MaskedImages
from gmmcolor.inputs.reading import Inputs
from gmmcolor.runtime.batches import join_features
from gmmcolor.runtime.run import Run
from gmmcolor.settings import PathName, require

ClassArgument = Mapping[str, int | str] | Iterable[str]


@dataclass(frozen=True)
class Labeled:
    examples: Examples
    coverage: float = 1.0  # the share of pixels that masks label
    can_hold_out: bool = True  # rows of pixels do not say which image they are from
    masked: MaskedImages | None = None


def masked_images(
    run: Run, inputs: Inputs, masks: PathName | None, classes: ClassArgument | None
) -> MaskedImages | None:
    if masks is None:
        require(not classes, "--class names the values in masks; give --masks")
        return None
    kind = inputs.kind
    require(kind.per_pixel, f"--masks label pixels, not {kind.recipe.kind} features")
    given = parse_classes(classes) if classes else None
    return MaskedImages.pair(run, inputs.arguments.images("--masks"), kind.recipe, masks, given)


def masked_examples(run: Run, masked: MaskedImages) -> Labeled:
    examples, coverage, read = masked.colors(run)
    if masked.reader.classes.from_files:  # they list a whole project's classes, used or not
        used = [name for name, images in examples.images.items() if images]
        examples.keep(sorted(used, key=lambda name: (name != BACKGROUND, natural_order(name))))
    return Labeled(examples, coverage, masked=read)


def gather_examples(run: Run, inputs: Inputs, whole_images: bool = False) -> Labeled:
    """With `whole_images`, a folder's label goes to the image even under a pixel recipe."""
    kind = inputs.kind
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
        colors.keep(sorted(colors.images, key=natural_order))
        return Labeled(colors)
    by_class = {name: np.array(rows[name]) for name in sorted(rows, key=natural_order)}
    examples = RowExamples(join_features(parts), by_class, inputs.has_color_tables)
    return Labeled(examples, can_hold_out=not kind.reads_images or not numbered)
