"""Images with their masks, to be read as often as a job needs."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from gmmcolor.arrays import Array, Bytes
from gmmcolor.color.counts import count_pixels, unpack
from gmmcolor.errors import GmmcolorError, UnreadableImage
from gmmcolor.images.masks import MaskClasses
from gmmcolor.images.paints import painted_colors
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import packed_pixels, prepared
from gmmcolor.images.source import Source
from gmmcolor.images.white_balance import corrected
from gmmcolor.inputs.examples import ColorExamples
from gmmcolor.inputs.mask_folder import MaskFolder, MaskReader
from gmmcolor.runtime.pipeline import Images, each_image
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import NO_CLASS, PathName, Recipe, require

T = TypeVar("T")


@dataclass(frozen=True)
class MaskedImages:
    sources: list[Source]  # by name, so that the order of the inputs changes nothing
    reader: MaskReader
    recipe: Recipe
    folder: str
    card: int | None = None  # the class whose masked pixels set each image's white balance

    @classmethod
    def pair(
        cls, run: Run, images: Images, recipe: Recipe, path: PathName, classes: MaskClasses | None
    ) -> "MaskedImages":
        masks = MaskFolder(os.fspath(path))
        reader = masks.reader(classes, run.max_pixels)
        found = [s._replace(mask=masks.claim(s)) for group in images.groups for s in group]
        used = {os.path.realpath(s.mask) for s in found if isinstance(s.mask, str)}
        found = [source for source in found if os.path.realpath(source.name) not in used]
        paired = sorted((s for s in found if s.mask), key=lambda s: (s.relative, s.name))
        unmasked = [source.name for source in found if not source.mask]
        if unmasked and not paired:
            raise GmmcolorError(
                f"no mask in {path} matches any image, such as {unmasked[0]}; a mask has its "
                "image's relative path and stem, or STEM_mask"
            )
        if unmasked:
            run.note(f"left out {len(unmasked):,} images with no mask, such as {unmasked[0]}")
        return cls(paired, reader, recipe, os.fspath(path))

    @property
    def names(self) -> tuple[str, ...]:
        return self.reader.classes.names

    def balanced_by(self, name: str) -> "MaskedImages":
        known = ", ".join(self.names)
        require(name in self.names, f"--white-balance: there is no class {name!r}, only {known}")
        return replace(self, card=self.names.index(name))

    def each(
        self, run: Run, work: Callable[[Picture, Bytes], T], activity: str
    ) -> Iterator[tuple[Source, T]]:
        """What `work` makes of each picture and its labels."""
        job = partial(_with_labels, self.reader, self.recipe, self.card, work)
        task = ImageTask(job, self.recipe) if self.card is None else ImageTask(job)
        for results in each_image(run, Images.of(self.sources), task, activity):
            yield from results

    def colors(self, run: Run) -> tuple[ColorExamples, float, "MaskedImages"]:
        """Each class's colors, the share of pixels with a label, and the images that were read."""
        examples, read, labeled, pixels = ColorExamples(self.names), list[Source](), 0, 0
        work = partial(_class_tables, len(self.names))
        for source, (tables, own_labeled, own_pixels) in self.each(run, work, "reading"):
            for name, table in zip(self.names, tables, strict=True):
                examples.add(name, len(read), table)
            read.append(source)
            labeled, pixels = labeled + own_labeled, pixels + own_pixels
        self.require_labels(run, len(read), labeled)
        return examples, labeled / pixels, replace(self, sources=read)

    def require_labels(self, run: Run, images: int, labeled: int) -> None:
        if not images:
            raise run.nothing_read()
        if not labeled:
            raise GmmcolorError(
                f"the masks in {self.folder} hold none of the classes' values; {self.advice()}"
            )

    def advice(self) -> str:
        """How to name the colors that the first few masks are painted in."""
        paths = [source.mask for source in self.sources[:10] if isinstance(source.mask, str)]
        colors = painted_colors(paths, self.reader.max_pixels)
        if len(colors) < 2:
            return "see --class"
        return "name their colors: " + " ".join(f"--class NAME={color}" for color in colors)


def _with_labels(
    reader: MaskReader,
    recipe: Recipe,
    card: int | None,
    work: Callable[[Picture, Bytes], T],
    source: Source,
    picture: Picture,
) -> T:
    labels = reader(source, picture)
    if card is not None:
        pixels = packed_pixels(picture)[labels == card]
        if not len(pixels):
            name = reader.classes.names[card]
            raise UnreadableImage(f"its mask has no {name} for --white-balance")
        picture = prepared(corrected(picture, np.median(unpack(pixels), axis=0) / 255), recipe)
    return work(picture, labels)


def _class_tables(count: int, picture: Picture, labels: Bytes) -> tuple[list[Array], int, int]:
    """Each class's colors in one image; how many pixels are labeled, and out of how many."""
    pixels = packed_pixels(picture)
    tables = [count_pixels(pixels[labels == label]) for label in range(count)]
    return tables, int(np.count_nonzero(labels != NO_CLASS)), labels.size
